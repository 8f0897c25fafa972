/*
 * Changing the environment while the program's threads run. setenv frees the array that their
 * getenv may be reading, and unsetenv moves its entries. These calls publish a new array instead,
 * and free nothing. Only one thread may make them at a time.
 */
#ifndef HY_UTIL_ENVIRONMENT_H
#define HY_UTIL_ENVIRONMENT_H

#include <stddef.h>

enum { HY_MOST_DEFAULTS = 16 };

/* Sets a variable permanently. Returns 0, or -1 with errno set. */
int hy_environment_set(const char *name, const char *value);

/*
 * Call these around the start of a library that takes its options only from the environment. Each
 * of the `defaults` is NULL, or a "NAME=value" that is never freed; it is skipped if the user has
 * set NAME. Both return 0, or -1 with errno set.
 */
int hy_environment_push_defaults(const char *const *defaults, size_t count);
int hy_environment_pop_defaults(void);

#endif
