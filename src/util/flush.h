/* Flushing the program's stdio streams while its other threads run. */
#ifndef HY_UTIL_FLUSH_H
#define HY_UTIL_FLUSH_H

/* As fflush(NULL), but it does not wait for a thread that is blocked in reading a stream. */
void hy_flush_streams(void);

/* The final flush: other threads then block if they write, except to standard error. */
void hy_flush_and_lock_streams(void);

#endif
