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
    char *held; /* An unfinished line. */
    size_t length, room;
} channel_t;

/* While nobody reads our output, `asks_to_drop` is called now and then. */
void output_start(bool (*asks_to_drop)(void));

enum { CHANNEL_NO_TAG = -1 };

/* Returns the end for the PE to write to. It is a terminal if `target` is one. `tag` starts each
 * line. */
int channel_open(channel_t *channel, int target, int tag);

/* Reads once, and forwards the lines that are complete. False if there was nothing to read. */
bool channel_pump(channel_t *channel);

/* Forwards the unfinished line too: a prompt, say. */
void channel_flush(channel_t *channel);

/* For a PE that has gone. An unfinished last line may be left for a flush at the job's end. */
void channel_drain(channel_t *channel);

/* Whether nobody reads our output any more. */
bool output_is_broken(void);

/* Ends an unfinished line on standard error, so that a message of ours starts on its own. */
void output_start_line(void);

#endif
