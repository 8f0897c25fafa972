/*
 * The ticket lock: src/coll/lock.c, and device/include/halyard/device/lock.cuh, which takes the
 * same steps.
 *
 * Checked: one holder at a time; holders follow in the order in which they drew their tickets; a
 * holder's clear is never rejected; no deadlock.
 *
 * Bounds: USERS set or test the lock any number of times. Counters wrap at MODULUS, not at 2^32.
 * The lock relies on two limits, and the first two faults show that it needs them: there are fewer
 * users than MODULUS, and the counters do not go all the way round between a test's two atomics.
 *
 * A notification from another node stands for reading `serving`: it is sent only once that has its
 * ticket, and the waiter reads `serving` itself if none comes.
 *
 * Spin assumes sequential consistency. In the code the order comes from the release that sets
 * `serving`, after hy_clear_lock's quiet, and the acquire that fetches it. Across nodes, each
 * atomic that returns a value completes before its caller goes on.
 */
#define USERS 4

#ifdef FAULT_AS_MANY_USERS_AS_TICKETS
#define MODULUS USERS
#else
#define MODULUS (USERS + 1)
#endif

#define AFTER(ticket) (((ticket) + 1) % MODULUS)

byte next, serving;

/* Only for the checks. A user's position is 1 at the head of the queue, and 0 outside it. */
byte holders, queued, position[USERS];
bool is_testing[USERS];
byte seen[USERS]; /* The value of `serving` that a test has read. */
hidden byte user;

#ifdef FAULT_COUNTERS_WRAP_DURING_TEST
#define MAY_DRAW true
#else
#define WOULD_WRAP(user) (user != _pid && is_testing[user] && AFTER(next) == seen[user])
#define MAY_DRAW !(WOULD_WRAP(0) || WOULD_WRAP(1) || WOULD_WRAP(2) || WOULD_WRAP(3))
#endif

inline draw() {
    next = AFTER(next);
    queued++;
    position[_pid] = queued
}

inline leave_queue() {
    holders--;
    queued--;
    for (user : 0 .. USERS - 1) {
        position[user] = (position[user] > 0 -> position[user] - 1 : 0)
    }
}

inline set_lock() {
    d_step { MAY_DRAW -> ticket = next; draw() }
    d_step { serving == ticket -> ticket = 0; holds = true }
}

#ifdef FAULT_TEST_DOES_NOT_COMPARE
#define SWAPS true
#else
#define SWAPS (next == seen[_pid])
#endif

inline try_lock() {
    d_step { seen[_pid] = serving; is_testing[_pid] = true }
    d_step {
        !SWAPS || MAY_DRAW;
        if
        :: SWAPS -> draw(); holds = true
        :: else
        fi;
        seen[_pid] = 0;
        is_testing[_pid] = false
    }
}

inline clear_lock() {
    ticket = serving;
    assert(next != ticket);
    atomic { serving = AFTER(ticket); ticket = 0; holds = false; leave_queue() }
}

/* A user may stop, so that those who keep testing cannot hide a waiter that is stuck. */
active [USERS] proctype contender() {
    byte ticket;
    bool holds;

    do
    :: !holds -> set_lock()
    :: !holds -> try_lock()
    :: !holds -> break
    :: d_step { holds -> holders++; assert(holders == 1 && position[_pid] == 1) }
        clear_lock()
    od
}
