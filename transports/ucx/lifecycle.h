/* What lifecycle.c defines beyond net.h. */
#ifndef HY_TRANSPORTS_UCX_LIFECYCLE_H
#define HY_TRANSPORTS_UCX_LIFECYCLE_H

/* Undoes hy_network_init, and frees the peers and their messages. It does not call UCX. */
void hy_lifecycle_free_state(void);

#endif
