/* Forwards the PEs' output: text in whole lines, and binary data as it comes. */
#ifndef HY_TOOLS_OSHRUN_OUTPUT_H
#define HY_TOOLS_OSHRUN_OUTPUT_H

#include "util/base.h"

/* One PE's standard output or standard error. */
typedef struct {
    int fd;     /* -1 once it has ended. */
    int target; /* Our own descriptor of the same kind. */
    int tag;
    bool is_binary;
    char *buffer; /* An unfinished line. */
    size_t length, capacity;
} channel_t;

/* While nobody reads our output, `should_drop_output` is called now and then. */
void output_start(bool (*should_drop_output)(void));

enum { CHANNEL_NO_TAG = -1 };

/*
 * Returns the end for the PE to write to, which is a terminal if `target` is one. `tag` starts each
 * line.
 */
int channel_open(channel_t *channel, int target, int tag);

/* Reads once, and forwards the lines that are complete. False if there was nothing to read. */
bool channel_poll(channel_t *channel);

/* Forwards the unfinished line too: a prompt, say. */
void channel_flush(channel_t *channel);

/* Reads what an exited PE has left. An unfinished last line may wait for the job's last flush. */
void channel_drain(channel_t *channel);

/* Whether nobody reads our output any more. */
bool output_is_broken(void);

/* Ends an unfinished line on standard error, so that a message of ours starts on its own. */
void output_start_line(void);

#endif
