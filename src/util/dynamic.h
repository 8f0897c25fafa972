/* Libraries that are opened at run time, into a table of function pointers. */
#ifndef HY_UTIL_DYNAMIC_H
#define HY_UTIL_DYNAMIC_H

#include "util/error.h"

typedef struct {
    const char *name;
    size_t offset; /* Of its pointer in the table. */
} hy_dynamic_entry_t;

/* A header may have renamed the function with a macro, which this expands. */
#define HY_DYNAMIC_QUOTE(name) #name
#define HY_DYNAMIC_ENTRY(table_type, name) {HY_DYNAMIC_QUOTE(name), offsetof(table_type, name)},

/*
 * If the process has a library of that name already, from any folder, that is the one. It stays
 * open. `why` is the loader's message.
 */
bool hy_dynamic_load(const char *file, const hy_dynamic_entry_t *entries, size_t count, void *table,
                     hy_reason_t *why);

#endif
