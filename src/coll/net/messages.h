/* Tagged messages between any two members of a team that are in different node runs. */
#ifndef HY_COLL_NET_MESSAGES_H
#define HY_COLL_NET_MESSAGES_H

#include "team/team.h"
#include "ucx/net.h"

/* A batch has this many in each direction, at most. */
enum { HY_MESSAGES_AT_ONCE = 8 };

/* Zero is an empty batch. The data is host memory, and both ends of a message pass one size. */
typedef struct {
    hy_tagged_message_t list[2 * HY_MESSAGES_AT_ONCE];
    int count;
} hy_messages_t;

static inline void hy_messages_add(hy_messages_t *messages, const hy_team_t *team, int member,
                                   bool is_incoming, void *data, size_t bytes)
{
    /* The leaders' messages have the team's own tag, and its channels the next few. */
    const uint64_t tag = hy_mix(~team->wait_group.tag, UINT32_MAX);

    if (bytes > 0)
        messages->list[messages->count++] =
            (hy_tagged_message_t){hy_team_job_pe(team, member), tag, is_incoming, data, bytes};
}

/* The members have passed a sync in this collective, so this waits only for the network. */
static inline void hy_messages_exchange(const char *call, const hy_team_t *team,
                                        const hy_messages_t *messages)
{
    if (messages->count > 0)
        hy_net_sendrecv(call, &team->wait_group, false, messages->list, messages->count);
}

#endif
