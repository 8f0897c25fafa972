#include "gpu/registry.h"

#include "util/error.h"
#include "util/thread.h"

#include <stdlib.h>

#define LOADING "loading device code"

typedef struct entry {
    hy_device_file_t file;
    struct entry *next;
} entry_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry_t *entries;
static hy_file_visitor_t *visitors[HY_REGISTRY_STEPS];

/* The caller holds the lock. */
static entry_t **link_to(halyard_fill_t *fill)
{
    entry_t **link = &entries;

    while (*link && (*link)->file.fill != fill)
        link = &(*link)->next;
    return link;
}

void halyard_register_device_code(unsigned layout_version, halyard_fill_t *fill,
                                  halyard_find_kernel_t *find_kernel)
{
    if (layout_version != HALYARD_LAYOUT_VERSION)
        hy_fatal(LOADING,
                 "a .cu file was compiled for device layout %u, but this library has layout %u; "
                 "recompile it with this release's " HY_OSHCC,
                 layout_version, HALYARD_LAYOUT_VERSION);

    entry_t *entry = hy_allocate(LOADING, 1, sizeof *entry);
    hy_lock(LOADING, &lock);
    *entry = (entry_t){{fill, find_kernel}, entries};
    entries = entry;
    for (int step = 0; step < HY_REGISTRY_STEPS; step++)
        if (visitors[step])
            visitors[step](LOADING, &entry->file);
    hy_unlock(LOADING, &lock);
}

void halyard_unregister_device_code(halyard_fill_t *fill)
{
    hy_lock(LOADING, &lock);

    entry_t **link = link_to(fill), *entry = *link;
    if (entry)
        *link = entry->next;
    hy_unlock(LOADING, &lock);
    free(entry);
}

bool hy_registry_is_empty(const char *call)
{
    hy_lock(call, &lock);

    const bool is_empty = entries == NULL;
    hy_unlock(call, &lock);
    return is_empty;
}

void hy_registry_serve(const char *call, hy_registry_step_t step, hy_file_visitor_t *visitor)
{
    hy_lock(call, &lock);
    visitors[step] = visitor;
    for (const entry_t *entry = entries; entry && visitor; entry = entry->next)
        visitor(call, &entry->file);
    hy_unlock(call, &lock);
}
