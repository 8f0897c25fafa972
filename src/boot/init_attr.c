#include "boot/init_attr.h"

#include "util/error.h"
#include "util/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint64_t pe, host, process;
    uint64_t job;     /* The id of the job that the process is running in, or 0. */
    uint64_t is_same; /* That job has the same size, and the same number for the process. */
} peer_info_t;

static shmemx_init_attr_t saved_attr;
static uint64_t *hosts;
static char *published;
static size_t block_bytes;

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

/* An allgather takes blocks of one size, so each PE's data is padded to the largest. */
static void publish(const char *call, const void *mine, size_t bytes)
{
    size_t *sizes = allgather(call, &saved_attr, &bytes, sizeof bytes);

    block_bytes = bytes;
    for (int pe = 0; pe < saved_attr.npes; pe++)
        block_bytes = hy_max(block_bytes, sizes[pe]);
    free(sizes);

    void *block = memcpy(hy_allocate(call, 1, block_bytes), mine, bytes);
    free(published);
    published = allgather(call, &saved_attr, block, block_bytes);
    free(block);
}

static void *lookup(const char *call, int pe, size_t bytes)
{
    return memcpy(hy_allocate(call, 1, hy_max(bytes, block_bytes)),
                  published + (size_t)pe * block_bytes, block_bytes);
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
 * A first init and a nested one begin with the same exchange, so a group that mixes them fails on
 * all its members. Unless all members are in no job, or all are in `running`, PE 0 prints the cause
 * and all return NULL.
 */
static peer_info_t *exchange_peer_info(const char *call, const shmemx_init_attr_t *attr,
                                       const hy_boot_t *running)
{
    const peer_info_t mine = {.pe = (uint64_t)attr->pe,
                              .host = hy_hash_text(hy_host_name().text),
                              .process = (uint64_t)getpid(),
                              .job = running ? running->id : 0,
                              .is_same = !running ||
                                         (running->pe == attr->pe && running->npes == attr->npes)};
    peer_info_t *peers = allgather(call, attr, &mine, sizeof mine);
    bool is_one_group = true;

    for (int pe = 0; pe < attr->npes; pe++) {
        if (peers[pe].pe != (uint64_t)pe)
            hy_fatal(call,
                     "attr->allgather put PE %d in place %d; give each PE a number of its own, and "
                     "gather in that order",
                     (int)peers[pe].pe, pe);
        is_one_group &= peers[pe].is_same && peers[pe].job == mine.job;
    }
    if (is_one_group)
        return peers;
    if (attr->pe == 0)
        hy_warn(call,
                "the library is already running with other processes, or in another order, than "
                "this group of %d; call shmem_finalize first, or pass the same group",
                attr->npes);
    free(peers);
    return NULL;
}

bool hy_boot_is_same_group(const char *call, const shmemx_init_attr_t *attr,
                           const hy_boot_t *running)
{
    check(call, attr);

    peer_info_t *peers = exchange_peer_info(call, attr, running);
    const bool is_same = peers != NULL;

    free(peers);
    return is_same;
}

bool hy_boot_start_from_attr(const char *call, const shmemx_init_attr_t *attr, hy_boot_t *boot)
{
    check(call, attr);
    hy_error_set_pe(attr->pe);

    peer_info_t *peers = exchange_peer_info(call, attr, NULL);
    uint64_t id = 0;

    if (!peers)
        return false;
    saved_attr = *attr;
    hosts = hy_allocate(call, (size_t)saved_attr.npes, sizeof *hosts);
    for (int pe = 0; pe < saved_attr.npes; pe++) {
        hosts[pe] = peers[pe].host;
        id = hy_mix(hy_mix(id, peers[pe].host), peers[pe].process);
    }
    free(peers);
    *boot = (hy_boot_t){.pe = saved_attr.pe,
                        .npes = saved_attr.npes,
                        .id = id,
                        .hosts = hosts,
                        .is_from_attr = true,
                        .publish = publish,
                        .lookup = lookup,
                        .stop = stop};
    return true;
}
