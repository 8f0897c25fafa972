#include "util/handle.h"

#include "util/thread.h"

#include <stdlib.h>

enum { INDICES = HY_HANDLE_CHUNKS * HY_HANDLES_PER_CHUNK };

/* Returns a free index, or 0 if there is none. */
static uint32_t take_index(hy_handle_table_t *table)
{
    uint32_t index = table->first_free;

    if (index != 0) {
        table->first_free = hy_handle_entry(table, index)->next_free;
        return index;
    }
    index = table->last_index + 1;
    if (index == INDICES)
        return 0;
    if (!hy_handle_entry(table, index)) {
        hy_handle_entry_t *chunk = calloc(HY_HANDLES_PER_CHUNK, sizeof *chunk);

        if (!chunk)
            return 0;
        atomic_store_explicit(&table->chunks[index / HY_HANDLES_PER_CHUNK], chunk,
                              memory_order_release);
    }
    table->last_index = index;
    return index;
}

uintptr_t hy_handle_add(const char *call, hy_handle_table_t *table, void *object, bool predefined,
                        uint32_t flags)
{
    hy_lock(call, &table->lock);

    uintptr_t handle = take_index(table);
    if (handle != 0) {
        hy_handle_entry_t *entry = hy_handle_entry(table, (uint32_t)handle);

        if (!predefined)
            handle |= (uintptr_t)++table->generation << 32 | flags;
        entry->object = object;
        atomic_store_explicit(&entry->handle, handle, memory_order_release);
    }
    hy_unlock(call, &table->lock);
    return handle;
}

void *hy_handle_remove(const char *call, hy_handle_table_t *table, uintptr_t handle)
{
    hy_lock(call, &table->lock);

    void *object = hy_handle_find(table, handle);
    if (object) {
        hy_handle_entry_t *entry = hy_handle_entry(table, (uint32_t)handle);

        atomic_store_explicit(&entry->handle, 0, memory_order_release);
        entry->next_free = table->first_free;
        table->first_free = (uint32_t)(handle % INDICES); /* Without its flags. */
    }
    hy_unlock(call, &table->lock);
    return object;
}

void hy_handle_each(hy_handle_table_t *table, void (*visit)(void *object))
{
    for (uint32_t index = 1; index <= table->last_index; index++) {
        hy_handle_entry_t *entry = hy_handle_entry(table, index);

        if (atomic_load_explicit(&entry->handle, memory_order_relaxed) != 0)
            visit(entry->object);
    }
}

/* The generation is not reset, so that a handle from before a finalize stays invalid. */
void hy_handle_clear(hy_handle_table_t *table, void (*destroy)(void *object))
{
    hy_handle_each(table, destroy);
    for (size_t i = 0; i < HY_HANDLE_CHUNKS; i++)
        free(atomic_exchange_explicit(&table->chunks[i], NULL, memory_order_relaxed));
    table->last_index = table->first_free = 0;
}
