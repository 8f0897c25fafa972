/* Start-up with the program's own allgather. */
#include "boot/boot.h"

#include "util/error.h"
#include "util/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint64_t pe, host, process;
    uint64_t job;     /* The id of the job that the process is running in, or 0. */
    uint64_t is_same; /* That job has the same size, and the same number for the process. */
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

static void *allgather(const char *call, const shmemx_init_attr_t *attr, const void *mine,
                       size_t bytes)
{
    void *all = hy_allocate(call, (size_t)attr->npes, bytes);
    const int status = attr->allgather(mine, all, bytes, attr->context);

    if (status != 0)
        hy_fatal(call, "attr->allgather returned %d; check that all PEs make this call", status);
    return all;
}

/* An allgather takes rows of one size. */
static void publish(const char *call, const void *mine, size_t bytes)
{
    size_t *sizes = allgather(call, &given, &bytes, sizeof bytes);

    row_bytes = bytes;
    for (int pe = 0; pe < given.npes; pe++)
        row_bytes = hy_max(row_bytes, sizes[pe]);
    free(sizes);

    void *row = memcpy(hy_allocate(call, 1, row_bytes), mine, bytes);
    free(published);
    published = allgather(call, &given, row, row_bytes);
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

/*
 * A first and a nested init begin with the same exchange, so a group that mixes them fails on all
 * its members. Returns NULL, after one has said why, unless all are in no job or all in `running`.
 */
static card_t *exchange_cards(const char *call, const shmemx_init_attr_t *attr,
                              const hy_boot_t *running)
{
    const card_t mine = {.pe = (uint64_t)attr->pe,
                         .host = hy_hash_text(hy_host_name().text),
                         .process = (uint64_t)getpid(),
                         .job = running ? running->id : 0,
                         .is_same =
                             !running || (running->pe == attr->pe && running->npes == attr->npes)};
    card_t *cards = allgather(call, attr, &mine, sizeof mine);
    bool is_one_group = true;

    for (int pe = 0; pe < attr->npes; pe++) {
        if (cards[pe].pe != (uint64_t)pe)
            hy_fatal(call,
                     "attr->allgather put PE %d in place %d; give each PE a number of its own, and "
                     "gather in that order",
                     (int)cards[pe].pe, pe);
        is_one_group &= cards[pe].is_same && cards[pe].job == mine.job;
    }
    if (is_one_group)
        return cards;
    if (attr->pe == 0)
        hy_warn(call,
                "the library is already running with other processes, or in another order, than "
                "this group of %d; call shmem_finalize first, or pass the same group",
                attr->npes);
    free(cards);
    return NULL;
}

bool hy_boot_is_same_group(const char *call, const shmemx_init_attr_t *attr,
                           const hy_boot_t *running)
{
    check(call, attr);

    card_t *cards = exchange_cards(call, attr, running);
    const bool is_same = cards != NULL;

    free(cards);
    return is_same;
}

bool hy_boot_start_given(const char *call, const shmemx_init_attr_t *attr, hy_boot_t *boot)
{
    check(call, attr);
    hy_error_set_pe(attr->pe);

    card_t *cards = exchange_cards(call, attr, NULL);
    uint64_t id = 0;

    if (!cards)
        return false;
    given = *attr;
    hosts = hy_allocate(call, (size_t)given.npes, sizeof *hosts);
    for (int pe = 0; pe < given.npes; pe++) {
        hosts[pe] = cards[pe].host;
        id = hy_mix(hy_mix(id, cards[pe].host), cards[pe].process);
    }
    free(cards);
    *boot = (hy_boot_t){.pe = given.pe,
                        .npes = given.npes,
                        .id = id,
                        .hosts = hosts,
                        .is_given = true,
                        .publish = publish,
                        .lookup = lookup,
                        .stop = stop};
    return true;
}
