#include "registry.h"

#include "util/error.h"
#include "util/thread.h"

#include <stdlib.h>

#define LOADING "loading device code"

typedef struct entry {
    halyard_fill_t *fill;
    struct entry *next;
} entry_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry_t *entries;
static hy_filler_t *standing_filler;

void halyard_register_device_code(unsigned layout_version, halyard_fill_t *fill)
{
    if (layout_version != HALYARD_LAYOUT_VERSION)
        hy_fatal(LOADING,
                 "a .cu file was compiled for device layout %u, but this library has layout %u; "
                 "recompile it with this release's " HY_OSHCC,
                 layout_version, HALYARD_LAYOUT_VERSION);

    entry_t *entry = hy_allocate(LOADING, 1, sizeof *entry);
    hy_lock(LOADING, &lock);
    *entry = (entry_t){fill, entries};
    entries = entry;
    if (standing_filler)
        standing_filler(LOADING, fill);
    hy_unlock(LOADING, &lock);
}

void halyard_unregister_device_code(halyard_fill_t *fill)
{
    hy_lock(LOADING, &lock);

    entry_t **link = &entries;
    while (*link && (*link)->fill != fill)
        link = &(*link)->next;

    entry_t *entry = *link;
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

void hy_registry_serve(const char *call, hy_filler_t *filler)
{
    hy_lock(call, &lock);
    standing_filler = filler;
    for (const entry_t *entry = entries; entry && filler; entry = entry->next)
        filler(call, entry->fill);
    hy_unlock(call, &lock);
}
