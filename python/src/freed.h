/* The blocks that the program has freed, but that stay allocated because arrays refer to them. */
#ifndef HY_PY_FREED_H
#define HY_PY_FREED_H

#include <stdbool.h>
#include <stddef.h>

/* The GIL guards all three. This one returns false if memory has run out. */
bool hy_py_freed_add(const char *block, size_t bytes);

/* Does nothing for a block that was not added. */
void hy_py_freed_remove(const char *block);

bool hy_py_freed_contains(const char *address);

#endif
