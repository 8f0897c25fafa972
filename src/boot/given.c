/* Start-up with the program's own allgather. */
#include "boot/boot.h"

#include "util/error.h"
#include "util/system.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t pe, host;
} card_t;

static shmemx_init_attr_t given;
static uint64_t *hosts;
static char *published;
static size_t row_bytes;

static void stop(const char *call)
{
    (void)call;
    free(published);
    free(hosts);
    published = NULL;
    hosts = NULL;
}

static void *allgather(const char *call, const void *mine, size_t bytes)
{
    void *all = hy_allocate(call, (size_t)given.npes, bytes);
    const int status = given.allgather(mine, all, bytes, given.context);

    if (status != 0)
        hy_fatal(call, "attr->allgather returned %d; check that all PEs make this call", status);
    return all;
}

/* An allgather takes rows of one size. */
static void publish(const char *call, const void *mine, size_t bytes)
{
    size_t *sizes = allgather(call, &bytes, sizeof bytes);

    row_bytes = bytes;
    for (int pe = 0; pe < given.npes; pe++)
        row_bytes = hy_max(row_bytes, sizes[pe]);
    free(sizes);

    void *row = memcpy(hy_allocate(call, 1, row_bytes), mine, bytes);
    free(published);
    published = allgather(call, row, row_bytes);
    free(row);
}

static void *lookup(const char *call, int pe, size_t bytes)
{
    return memcpy(hy_allocate(call, 1, hy_max(bytes, row_bytes)),
                  published + (size_t)pe * row_bytes, row_bytes);
}

static void check(const char *call, const shmemx_init_attr_t *attr)
{
    if (attr->size < sizeof *attr)
        hy_fatal(call, "attr->size %zu is too small; set it to sizeof(shmemx_init_attr_t)",
                 attr->size);
    if (attr->pe < 0 || attr->pe >= attr->npes)
        hy_fatal(call,
                 "there is no PE %d in a job of %d; pass the caller's rank and the group's size",
                 attr->pe, attr->npes);
    if (!attr->allgather)
        hy_fatal(call, "attr->allgather is NULL; pass a function, or use shmemx_init_mpi");
}

static uint64_t *find_hosts(const char *call)
{
    const card_t mine = {(uint64_t)given.pe, hy_hash_text(hy_host_name().text)};
    card_t *cards = allgather(call, &mine, sizeof mine);

    hosts = hy_allocate(call, (size_t)given.npes, sizeof *hosts);
    for (int pe = 0; pe < given.npes; pe++) {
        if (cards[pe].pe != (uint64_t)pe)
            hy_fatal(call,
                     "attr->allgather put PE %d in place %d; give each PE a number of its own, and "
                     "gather in that order",
                     (int)cards[pe].pe, pe);
        hosts[pe] = cards[pe].host;
    }
    free(cards);
    return hosts;
}

hy_boot_t hy_boot_start_given(const char *call, const shmemx_init_attr_t *attr)
{
    check(call, attr);
    given = *attr;
    hy_error_set_pe(given.pe);
    return (hy_boot_t){.pe = given.pe,
                       .npes = given.npes,
                       .hosts = find_hosts(call),
                       .is_given = true,
                       .publish = publish,
                       .lookup = lookup,
                       .stop = stop};
}
