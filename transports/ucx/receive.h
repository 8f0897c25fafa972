/* Executes the peers' active messages, each in full and in the order of their numbers. */
#ifndef HY_TRANSPORTS_UCX_RECEIVE_H
#define HY_TRANSPORTS_UCX_RECEIVE_H

#include <stddef.h>

/* Installs the AM handler. */
void hy_receive_start(const char *call);

/*
 * Handles one message, with the network's lock held. Returns NULL, or what is wrong with the
 * message. One without the job's token is ignored.
 */
const char *hy_receive_message(const char *message, size_t bytes);

/* Advances the entries with tagged data and the messages behind them. Returns how many moved on. */
unsigned hy_receive_progress(void);

#endif
