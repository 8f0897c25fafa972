/*
 * Handles: an index in the low 20 bits and a generation in the high 32, so that a stale handle is
 * recognised. A lookup takes no lock, because entries never move.
 */
#ifndef HY_UTIL_HANDLE_H
#define HY_UTIL_HANDLE_H

#include "util/base.h"

#include <pthread.h>

enum { HY_HANDLE_CHUNKS = 1024, HY_HANDLES_PER_CHUNK = 1024 };

typedef struct {
    _Atomic uintptr_t handle; /* 0 while the entry is free. */
    void *object;
    uint32_t next_free;
} hy_handle_entry_t;

typedef struct {
    pthread_mutex_t lock;
    uint32_t last_index, first_free; /* Index 0 is the invalid handle's. */
    uint32_t generation;
    hy_handle_entry_t *_Atomic chunks[HY_HANDLE_CHUNKS];
} hy_handle_table_t;

/*
 * Returns 0 if the table is full or memory has run out. Predefined objects, added first, get 1, 2
 * and so on, which are the constants in shmem.h. `flags` go into the bits between the index and the
 * generation.
 */
uintptr_t hy_handle_add(const char *call, hy_handle_table_t *table, void *object, bool predefined,
                        uint32_t flags);

/* Returns the object, or NULL if `handle` is not live. */
void *hy_handle_remove(const char *call, hy_handle_table_t *table, uintptr_t handle);

/* Hands each live object to `visit`. No thread may be adding or removing one. */
void hy_handle_each(hy_handle_table_t *table, void (*visit)(void *object));

/* Empties the table, and hands each live object to `destroy`. */
void hy_handle_clear(hy_handle_table_t *table, void (*destroy)(void *object));

HY_INLINE hy_handle_entry_t *hy_handle_entry(hy_handle_table_t *table, uint32_t index)
{
    hy_handle_entry_t *chunk = atomic_load_explicit(
        &table->chunks[index / HY_HANDLES_PER_CHUNK % HY_HANDLE_CHUNKS], memory_order_acquire);

    return chunk ? &chunk[index % HY_HANDLES_PER_CHUNK] : NULL;
}

/* NULL if `handle` is not live. */
HY_INLINE void *hy_handle_find(hy_handle_table_t *table, uintptr_t handle)
{
    hy_handle_entry_t *entry = hy_handle_entry(table, (uint32_t)handle);

    return entry && atomic_load_explicit(&entry->handle, memory_order_acquire) == handle
               ? entry->object
               : NULL;
}

#endif
