#include "memory/audit.h"

#include "memory/allocator.h"
#include "util/caller.h"
#include "util/thread.h"

#include <stdlib.h>
#include <string.h>

#define CHECKING "HALYARD_CHECK"
#define MOST_FREED_BYTES (256 * HY_MIB)

enum { MOST_FREED = 1024, MOST_LEAKS_LISTED = 10 };

typedef struct {
    size_t offset, bytes;
    const char *call;
    void *allocated_at, *freed_at;
    bool is_freed;
} record_t;

typedef struct {
    record_t *records; /* By ascending offset. */
    size_t count, room;
    size_t freed[MOST_FREED + 1]; /* A ring of offsets. */
    size_t oldest, nfreed, freed_bytes;
} book_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static book_t books[HY_SPACE_COUNT];

static size_t count_up_to(const book_t *book, size_t offset)
{
    size_t low = 0, high = book->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (book->records[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last block that starts at or before the place. One with no bytes if there is none. */
static record_t look_up(const char *call, hy_place_t place)
{
    const book_t *book = &books[place.segment];

    hy_lock(call, &lock);

    const size_t count = count_up_to(book, place.offset);
    const record_t found = count > 0 ? book->records[count - 1] : (record_t){0};
    hy_unlock(call, &lock);
    return found;
}

void hy_audit_set(const char *call, hy_place_t place, size_t bytes)
{
    const record_t record = {place.offset, bytes, call, hy_caller_find(), NULL, false};
    book_t *book = &books[place.segment];

    hy_lock(call, &lock);
    if (book->count == book->room) {
        book->room = 2 * book->room + 64;
        book->records = reallocarray(book->records, book->room, sizeof record);
        hy_check_system(call, "record a block", book->records ? 0 : -1);
    }

    size_t index = count_up_to(book, place.offset);
    if (index > 0 && book->records[index - 1].offset == place.offset)
        index--;
    else
        memmove(book->records + index + 1, book->records + index,
                (book->count++ - index) * sizeof record);
    book->records[index] = record;
    hy_unlock(call, &lock);
}

size_t hy_audit_size_at(const char *call, hy_place_t place)
{
    const record_t record = look_up(call, place);

    return record.offset == place.offset && !record.is_freed ? record.bytes : 0;
}

void hy_audit_mark_freed(const char *call, hy_place_t place)
{
    book_t *book = &books[place.segment];
    void *caller = hy_caller_find();

    hy_lock(call, &lock);

    record_t *record = &book->records[count_up_to(book, place.offset) - 1];
    record->is_freed = true;
    record->freed_at = caller;
    book->freed[(book->oldest + book->nfreed++) % HY_COUNT(book->freed)] = place.offset;
    book->freed_bytes += record->bytes;
    hy_unlock(call, &lock);
}

size_t hy_audit_drop(const char *call, shmemx_space_t space, bool all)
{
    book_t *book = &books[space];
    size_t offset = HY_NO_OFFSET;

    hy_lock(call, &lock);
    if (book->nfreed > (all ? 0 : MOST_FREED) || book->freed_bytes > MOST_FREED_BYTES) {
        offset = book->freed[book->oldest];

        const size_t index = count_up_to(book, offset) - 1;
        book->oldest = (book->oldest + 1) % HY_COUNT(book->freed);
        book->nfreed--;
        book->freed_bytes -= book->records[index].bytes;
        memmove(book->records + index, book->records + index + 1,
                (--book->count - index) * sizeof(record_t));
    }
    hy_unlock(call, &lock);
    return offset;
}

bool hy_audit_try(const char *name, hy_place_t place, size_t bytes, hy_reason_t *why)
{
    const record_t record = look_up(CHECKING, place);
    const size_t inside = place.offset - record.offset;
    const void *address = hy_place_address(place);

    if (record.is_freed && inside < record.bytes)
        return hy_fail(why,
                       "%s %p (%zu bytes) is in a block of %zu bytes that was freed at %s; free it "
                       "after its last use on all PEs",
                       name, address, bytes, record.bytes, hy_caller_name(record.freed_at).text);
    if (record.is_freed || record.bytes == 0)
        return hy_fail(why,
                       "%s %p (%zu bytes) is in no block of the %s; check the index, and that the "
                       "block was not freed",
                       name, address, bytes, hy_segment_name(place.segment));
    return hy_saturating_add(inside, bytes) <= record.bytes ||
           hy_fail(
               why,
               "%s %p (%zu bytes) ends %zu bytes past the block of %zu bytes that was allocated "
               "at %s; check the index and the number of elements",
               name, address, bytes, hy_saturating_add(inside, bytes) - record.bytes, record.bytes,
               hy_caller_name(record.allocated_at).text);
}

/* These need no lock: like all that changes the books, they are part of a collective call. */

void hy_audit_each_live(const char *call, hy_block_visitor_t *visit)
{
    for (int space = 0; space < HY_SPACE_COUNT; space++)
        for (size_t i = 0; i < books[space].count; i++)
            if (!books[space].records[i].is_freed)
                visit(call, hy_segments[space].base + books[space].records[i].offset,
                      books[space].records[i].bytes);
}

void hy_audit_warn_of_leaks(const char *call)
{
    size_t leaks = 0;

    for (int space = 0; space < HY_SPACE_COUNT; space++) {
        for (size_t i = 0; i < books[space].count; i++) {
            const record_t *record = &books[space].records[i];

            if (!record->is_freed && ++leaks <= MOST_LEAKS_LISTED)
                hy_warn(call,
                        "a block of %zu bytes of the %s, from %s at %s, was never freed; call "
                        "shmem_free",
                        record->bytes, hy_segment_name(space), record->call,
                        hy_caller_name(record->allocated_at).text);
        }
    }
    if (leaks > MOST_LEAKS_LISTED)
        hy_warn(call, "%zu more blocks were never freed", leaks - MOST_LEAKS_LISTED);
}

void hy_audit_forget(void)
{
    for (book_t *book = books; book < books + HY_SPACE_COUNT; book++) {
        free(book->records);
        book->records = NULL;
        book->count = book->room = book->nfreed = book->freed_bytes = 0;
    }
}
