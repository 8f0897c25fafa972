/*
 * The barrier of kernels: barrier_of in device/include/halyard/device/barrier.cuh.
 *
 * Checked: no thread leaves before all threads of all members have entered; no deadlock. With
 * MISMATCH, the last member's second barrier has another signature, and nobody may leave it.
 *
 * Bounds: MEMBERS, each a group of THREADS, do BARRIERS barriers. Counts have 64 bits in the code,
 * so they do not wrap here.
 *
 * Spin assumes sequential consistency. In the code the order comes from Group::sync within a group,
 * and between members from memory_fence in arrive and acquire_polled in poll_until.
 */
#ifndef MEMBERS
#define MEMBERS 2
#endif
#ifndef THREADS
#define THREADS 2
#endif
#define BARRIERS 3

#ifdef MISMATCH
#define DIFFERS (barrier == 2)
#else
#define DIFFERS 0
#endif

/* The signature's hash has one bit here. */
#define FLAG (2 * count + (DIFFERS && me == MEMBERS - 1))

#define me (_pid / THREADS)
#define rank (_pid % THREADS)
#define PSYNC_WORD(owner, writer) psyncs[(owner) * MEMBERS + (writer)]

byte psyncs[MEMBERS * MEMBERS], barriers_entered[MEMBERS];
byte waiting[MEMBERS]; /* A bit for each thread that is in Group::sync. */

/* Only for the checks. */
byte entered[MEMBERS * THREADS];

inline group_sync() {
    atomic {
        waiting[me] = (waiting[me] | 1 << rank) % ((1 << THREADS) - 1);
        !(waiting[me] & 1 << rank)
    }
}

active [MEMBERS * THREADS] proctype thread() {
    byte barrier, count, member;

    for (barrier : 1 .. BARRIERS) {
        entered[_pid] = barrier;
        group_sync();
        atomic { count = barriers_entered[me] + 1; member = rank }
        do
        :: d_step { member < MEMBERS -> PSYNC_WORD(member, me) = FLAG; member = member + THREADS }
        :: else -> break
        od;
#ifndef FAULT_STORES_COUNT_TOO_SOON
        group_sync();
#endif
        atomic {
            if
            :: rank == 0 -> barriers_entered[me] = count
            :: else
            fi;
            member = rank
        }
        do
        :: member >= MEMBERS -> break
#ifdef FAULT_AWAITS_EQUAL_COUNT
        :: d_step { member < MEMBERS && (member == me || PSYNC_WORD(me, member) == FLAG) ->
#elif defined(FAULT_AWAITS_ANY_GREATER_FLAG)
        :: d_step { member < MEMBERS && (member == me || PSYNC_WORD(me, member) >= FLAG) ->
#else
        :: d_step { member < MEMBERS &&
                    (member == me || PSYNC_WORD(me, member) == FLAG ||
                     PSYNC_WORD(me, member) > (FLAG | 1)) ->
#endif
            member = member + THREADS
        }
        :: DIFFERS && timeout -> goto reported
        od;
        group_sync();
        atomic {
            assert(!DIFFERS);
            for (member : 0 .. MEMBERS * THREADS - 1) {
                assert(entered[member] >= barrier)
            }
        }
    }
reported:
    skip
}
