/* Start-up with the program's own allgather. */
#include "boot/boot.h"

#include "util/error.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int pe;
    char host[HOST_NAME_MAX + 1];
} card_t;

static shmemx_init_attr_t given;
static char *published;

static void stop(const char *call)
{
    (void)call;
    free(published);
    published = NULL;
}

static void publish(const char *call, const void *mine, size_t bytes)
{
    stop(call);
    published = hy_allocate(call, (size_t)given.npes, bytes);

    const int status = given.allgather(mine, published, bytes, given.context);
    if (status != 0)
        hy_fatal(call, "attr->allgather returned %d; check that all PEs make this call", status);
}

static void lookup(const char *call, int pe, void *theirs, size_t bytes)
{
    (void)call;
    memcpy(theirs, published + (size_t)pe * bytes, bytes);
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

static int count_pes_on_node(const char *call)
{
    card_t mine, theirs;
    int count = 0;

    memset(&mine, 0, sizeof mine);
    mine.pe = given.pe;
    hy_check_system(call, "read the host's name", gethostname(mine.host, sizeof mine.host - 1));
    publish(call, &mine, sizeof mine);
    for (int pe = 0; pe < given.npes; pe++) {
        lookup(call, pe, &theirs, sizeof theirs);
        if (theirs.pe != pe)
            hy_fatal(call,
                     "attr->allgather put PE %d in place %d; give each PE a number of its own, and "
                     "gather in that order",
                     theirs.pe, pe);
        count += memcmp(theirs.host, mine.host, sizeof mine.host) == 0;
    }
    return count;
}

hy_boot_t hy_boot_start_given(const char *call, const shmemx_init_attr_t *attr)
{
    check(call, attr);
    given = *attr;
    hy_error_set_pe(given.pe);
    return (hy_boot_t){.pe = given.pe,
                       .npes = given.npes,
                       .npes_on_node = count_pes_on_node(call),
                       .is_given = true,
                       .publish = publish,
                       .lookup = lookup,
                       .stop = stop};
}
