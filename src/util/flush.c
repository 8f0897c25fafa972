#include "util/flush.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdio_ext.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc exports its list of streams through these. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
FILE *_IO_iter_begin(void);
FILE *_IO_iter_next(FILE *stream);
/* NOLINTEND(bugprone-reserved-identifier) */

/* A failed write is ignored, as exit ignores it. */
static void flush(bool keeps_locks)
{
    _IO_list_lock();
    for (FILE *stream = _IO_iter_begin(); stream; stream = _IO_iter_next(stream)) {
        if (!__fwriting(stream))
            continue;
        flockfile(stream);
        (void)fflush(stream);
        if (!keeps_locks || stream == stderr)
            funlockfile(stream);
    }
    _IO_list_unlock();
}

void hy_flush_streams(void)
{
    flush(false);
}

void hy_flush_and_lock_streams(void)
{
    flush(true);
}
