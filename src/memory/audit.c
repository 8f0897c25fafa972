#include "memory/audit.h"

#include "memory/allocator.h"
#include "util/caller.h"
#include "util/thread.h"

#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#define CHECKING "HALYARD_CHECK"
#define MOST_FREED_BYTES (256 * HY_MIB)

enum { MOST_FREED = 1024, MOST_LEAKS_LISTED = 10 };

typedef struct record {
    size_t offset, bytes;
    const char *call;
    void *allocated_at, *freed_at;
    bool is_freed;
    TAILQ_ENTRY(record) in_order;
} record_t;

typedef struct {
    void *tree;                      /* The root for tsearch. */
    TAILQ_HEAD(, record) records;    /* By ascending offset. */
    record_t *freed[MOST_FREED + 1]; /* A ring. */
    size_t oldest, nfreed, freed_bytes;
} block_table_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block_table_t tables[HY_SPACE_COUNT];

typedef struct {
    size_t offset;
    record_t *last;
} search_t;

static int compare(const void *left, const void *right)
{
    const size_t a = ((const record_t *)left)->offset, b = ((const record_t *)right)->offset;

    return (a > b) - (a < b);
}

/* tfind reports only exact matches, but its way down passes the nearest lower record. */
static int compare_and_track(const void *key, const void *element)
{
    search_t *search = (search_t *)key;
    record_t *record = (record_t *)element;

    if (record->offset > search->offset)
        return -1;
    search->last = record;
    return record->offset < search->offset;
}

static record_t *last_up_to(const block_table_t *table, size_t offset)
{
    search_t search = {offset, NULL};

    (void)tfind(&search, &table->tree, compare_and_track);
    return search.last;
}

/* Returns the last block that starts at or before `location`, or one of 0 bytes if none does. */
static record_t look_up(const char *call, hy_sym_offset_t location)
{
    const block_table_t *table = &tables[location.region];

    hy_lock(call, &lock);

    const record_t *last = last_up_to(table, location.offset);
    const record_t found = last ? *last : (record_t){0};
    hy_unlock(call, &lock);
    return found;
}

static record_t *find_or_add(const char *call, block_table_t *table, size_t offset)
{
    record_t *below = last_up_to(table, offset);

    if (below && below->offset == offset)
        return below;

    record_t *record = hy_allocate(call, 1, sizeof *record);
    record->offset = offset;
    hy_check_system(call, "record a block", tsearch(record, &table->tree, compare) ? 0 : -1);
    if (below)
        TAILQ_INSERT_AFTER(&table->records, below, record, in_order);
    else
        TAILQ_INSERT_HEAD(&table->records, record, in_order);
    return record;
}

void hy_audit_set(const char *call, hy_sym_offset_t location, size_t bytes)
{
    void *caller = hy_caller_find();

    hy_lock(call, &lock);

    record_t *record = find_or_add(call, &tables[location.region], location.offset);
    record->bytes = bytes;
    record->call = call;
    record->allocated_at = caller;
    hy_unlock(call, &lock);
}

size_t hy_audit_size_at(const char *call, hy_sym_offset_t location)
{
    const record_t record = look_up(call, location);

    return record.offset == location.offset && !record.is_freed ? record.bytes : 0;
}

void hy_audit_mark_freed(const char *call, hy_sym_offset_t location)
{
    block_table_t *table = &tables[location.region];
    void *caller = hy_caller_find();

    hy_lock(call, &lock);

    record_t *record = last_up_to(table, location.offset);
    record->is_freed = true;
    record->freed_at = caller;
    table->freed[(table->oldest + table->nfreed++) % HY_COUNT(table->freed)] = record;
    table->freed_bytes += record->bytes;
    hy_unlock(call, &lock);
}

size_t hy_audit_drop(const char *call, shmemx_space_t space, bool all)
{
    block_table_t *table = &tables[space];
    size_t offset = HY_NO_OFFSET;

    hy_lock(call, &lock);
    if (table->nfreed > (all ? 0 : MOST_FREED) || table->freed_bytes > MOST_FREED_BYTES) {
        record_t *record = table->freed[table->oldest];

        offset = record->offset;
        table->oldest = (table->oldest + 1) % HY_COUNT(table->freed);
        table->nfreed--;
        table->freed_bytes -= record->bytes;
        (void)tdelete(record, &table->tree, compare);
        TAILQ_REMOVE(&table->records, record, in_order);
        free(record);
    }
    hy_unlock(call, &lock);
    return offset;
}

bool hy_audit_try(const char *name, hy_sym_offset_t location, size_t bytes, hy_reason_t *why)
{
    const record_t record = look_up(CHECKING, location);
    const size_t inside = location.offset - record.offset;
    const void *address = hy_local_address(location);

    if (record.is_freed && inside < record.bytes)
        return hy_fail(why,
                       "%s %p (%zu bytes) is in a block of %zu bytes that was freed at %s; free it "
                       "after its last use on all PEs",
                       name, address, bytes, record.bytes, hy_caller_name(record.freed_at).text);
    if (record.is_freed || record.bytes == 0)
        return hy_fail(why,
                       "%s %p (%zu bytes) is in no block of the %s; check the index, and that the "
                       "block was not freed",
                       name, address, bytes, hy_region_name(location.region));
    return hy_saturating_add(inside, bytes) <= record.bytes ||
           hy_fail(
               why,
               "%s %p (%zu bytes) ends %zu bytes past the block of %zu bytes that was allocated "
               "at %s; check the index and the number of elements",
               name, address, bytes, hy_saturating_add(inside, bytes) - record.bytes, record.bytes,
               hy_caller_name(record.allocated_at).text);
}

/* The functions below need no lock: like all that change the tables, they run in a collective. */

void hy_audit_each_live(const char *call, hy_block_visitor_t *visit)
{
    for (int space = 0; space < HY_SPACE_COUNT; space++)
        for (const record_t *record = TAILQ_FIRST(&tables[space].records); record;
             record = TAILQ_NEXT(record, in_order))
            if (!record->is_freed)
                visit(call, hy_regions[space].base + record->offset, record->bytes);
}

void hy_audit_warn_of_leaks(const char *call)
{
    size_t leaks = 0;

    for (int space = 0; space < HY_SPACE_COUNT; space++) {
        for (const record_t *record = TAILQ_FIRST(&tables[space].records); record;
             record = TAILQ_NEXT(record, in_order)) {
            if (!record->is_freed && ++leaks <= MOST_LEAKS_LISTED)
                hy_warn(call,
                        "a block of %zu bytes of the %s, from %s at %s, was never freed; call "
                        "shmem_free",
                        record->bytes, hy_region_name(space), record->call,
                        hy_caller_name(record->allocated_at).text);
        }
    }
    if (leaks > MOST_LEAKS_LISTED)
        hy_warn(call, "%zu more blocks were never freed", leaks - MOST_LEAKS_LISTED);
}

void hy_audit_clear(void)
{
    for (block_table_t *table = tables; table < tables + HY_SPACE_COUNT; table++) {
        tdestroy(table->tree, free);
        table->tree = NULL;
        TAILQ_INIT(&table->records);
        table->nfreed = table->freed_bytes = 0;
    }
}
