/*
 * The sync of a team's CPU threads within a node: src/team/sync.h, src/team/sync.c, and plan_syncs
 * in src/team/team.c.
 *
 * Checked: nobody leaves before all have entered; signatures and data are those of this very sync;
 * nobody leaves a sync whose signatures differ, and only such a sync is rejected; nobody touches a
 * block whose owner has left the team; no deadlock.
 *
 * Bounds: MEMBERS do SYNCS syncs, the last of them hy_sync_last, and counts wrap at MODULUS.
 * GROUP_SIZE 0 is the flat form. In the last sync, any members may give a second signature.
 *
 * Spin assumes sequential consistency. In the code the order comes from the release of a sync
 * slot's `count` and its acquire in await_each, which a leader's group slot passes on, and from the
 * release and acquire of `finished`.
 */
#ifndef MEMBERS
#define MEMBERS 3
#endif
#ifndef GROUP_SIZE
#define GROUP_SIZE 0
#endif
#define SYNCS 7

#ifdef FAULT_ODD_MODULUS
#define MODULUS 5
#else
#define MODULUS 4
#endif

#ifdef FAULT_ONE_SLOT
#define PARITY 0
#else
#define PARITY (COUNT % 2)
#endif

#define COUNT (sync % MODULUS)
#define OWN_SLOT(member) (4 * (member) + 2 * PARITY)
#define GROUP_SLOT(member) (OWN_SLOT(member) + 1)
#define BLOCK_OF(slot) (MEMBERS == 2 && (slot) % 2 == 0 -> 0 : (slot) / 4)

#if GROUP_SIZE
#define LEADER_OF(member) ((member) / GROUP_SIZE * GROUP_SIZE)
#define LEADS(member) (LEADER_OF(member) == (member))
#define IS_IN_GROUP(member) (LEADER_OF(member) == me)
#else
#define LEADS(member) false
#define IS_IN_GROUP(member) true
#endif

#define me _pid
#define NEIGHBOUR ((me + step) % MEMBERS)

/* Every field of a sync slot names its sync, so a stale or early value shows. */
#define ARGUMENT (2 * sync + deviates)

typedef slot_t { byte count, code, argument, data }

slot_t slots[4 * MEMBERS];
byte finished[MEMBERS];
bool job_has_ended;

/* Only for the checks. */
byte entered[MEMBERS], mismatched_sync;
bool is_freed[MEMBERS];

#define TOUCH(slot) assert(!is_freed[BLOCK_OF(slot)])
#define WRITE(slot, field, value) d_step { TOUCH(slot); slots[slot].field = value }

inline post(slot) {
#ifdef FAULT_COUNT_FIRST
    WRITE(slot, count, COUNT);
#endif
    WRITE(slot, code, sync);
    WRITE(slot, argument, ARGUMENT);
#ifndef FAULT_COUNT_FIRST
    WRITE(slot, count, COUNT)
#endif
}

/* The message quotes the member's own slot, even if its group slot showed the mismatch. */
inline reject_mismatch() {
    d_step {
        assert(mismatched_sync == sync);
        assert(slots[OWN_SLOT(NEIGHBOUR)].argument == 2 * sync + !deviates);
        job_has_ended = true
    }
    goto ended
}

inline await_slot(slot, compares) {
    if
    :: d_step { slots[slot].count == COUNT || is_freed[BLOCK_OF(slot)] -> TOUCH(slot) }
    :: job_has_ended -> goto ended
    fi;
    d_step { TOUCH(slot); assert(slots[slot].code == sync) }
    if
    :: d_step { slots[slot].argument == ARGUMENT || !compares -> TOUCH(slot) }
    :: else -> reject_mismatch()
    fi
}

#ifdef FAULT_LEADERS_NOT_COMPARED
#define COMPARES_LEADERS false
#else
#define COMPARES_LEADERS true
#endif

/* Goes on to the next member of a list. At its end, leaves the caller's loop with `step` 0. */
#define NEXT_OR_BREAK(IS_LISTED) \
    atomic { \
        step++; \
        do \
        :: step < MEMBERS && !IS_LISTED(NEIGHBOUR) -> step++ \
        :: else -> break \
        od; \
        if \
        :: step == MEMBERS -> step = 0; break \
        :: else \
        fi \
    }

inline await() {
    do
    :: NEXT_OR_BREAK(IS_IN_GROUP);
        await_slot(OWN_SLOT(NEIGHBOUR), true)
    od;
#if GROUP_SIZE
    if
    :: LEADS(me) -> post(GROUP_SLOT(me))
    :: else
    fi;
    do
    :: NEXT_OR_BREAK(LEADS);
        await_slot(GROUP_SLOT(NEIGHBOUR), COMPARES_LEADERS)
    od
#endif
}

inline leave_team() {
#ifndef FAULT_FREES_AT_ONCE
    for (step : 0 .. MEMBERS - 1) {
        d_step { assert(!is_freed[step]); finished[step]++ }
    }
    finished[me] >= MEMBERS;
#endif
    is_freed[me] = true
}

active [MEMBERS] proctype member() {
    byte sync, step;
    bool deviates;

    for (sync : 1 .. SYNCS) {
        /* Member 0 has the first signature by definition. */
        atomic {
            entered[me] = sync;
            if
            :: me > 0 && sync == SYNCS -> deviates = true; mismatched_sync = sync
            :: true
            fi
        }
        WRITE(OWN_SLOT(me), data, sync);
        post(OWN_SLOT(me));
        await();
        atomic {
            for (step : 0 .. MEMBERS - 1) {
                assert(entered[step] >= sync)
            }
            assert(mismatched_sync != sync);
            step = 1
        }

        /* hy_sync_data */
        do
        :: atomic {
            TOUCH(OWN_SLOT(NEIGHBOUR));
            assert(slots[OWN_SLOT(NEIGHBOUR)].data == sync);
            step = (step + 1) % MEMBERS;
            if :: step == 0 -> break :: else fi
        }
        od
    }
    leave_team();
ended:
    skip
}
