/*
 * The sync of a team's CPU threads within a node: src/team/sync.h, src/team/sync.c, and plan_syncs
 * in src/team/team.c.
 *
 * Checked: nobody leaves before all have entered; signatures and data are those of this very sync;
 * nobody leaves a sync whose signatures differ, and only such a sync is rejected; nobody touches a
 * block whose owner has departed; no deadlock.
 *
 * Bounds: MEMBERS do SYNCS syncs, the last of them hy_sync_last, and counts wrap at MODULUS.
 * GROUP_SIZE 0 is the flat form. In the last sync, any members may give a second signature.
 *
 * Spin assumes sequential consistency. In the code the order comes from the release of a card's
 * `count` and its acquire in await_each, which a leader's group card passes on, and from the
 * release and acquire of `departed`.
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

#ifdef FAULT_ONE_TURN
#define TURN 0
#else
#define TURN (COUNT % 2)
#endif

#define COUNT (sync % MODULUS)
#define OWN_CARD(member) (4 * (member) + 2 * TURN)
#define GROUP_CARD(member) (OWN_CARD(member) + 1)
#define BLOCK_OF(card) (MEMBERS == 2 && (card) % 2 == 0 -> 0 : (card) / 4)

#if GROUP_SIZE
#define LEADER_OF(member) ((member) / GROUP_SIZE * GROUP_SIZE)
#define LEADS(member) (LEADER_OF(member) == (member))
#define IS_MATE(member) (LEADER_OF(member) == me)
#else
#define LEADS(member) false
#define IS_MATE(member) true
#endif

#define me _pid
#define NEIGHBOUR ((me + step) % MEMBERS)

/* All that a card carries names its sync, so a stale or early value shows. */
#define ARGUMENT (2 * sync + deviates)

typedef card_t { byte count, code, argument, data }

card_t cards[4 * MEMBERS];
byte departed[MEMBERS];
bool job_has_ended;

/* Only for the checks. */
byte entered[MEMBERS], mismatched_sync;
bool is_freed[MEMBERS];

#define TOUCH(card) assert(!is_freed[BLOCK_OF(card)])
#define WRITE(card, field, value) d_step { TOUCH(card); cards[card].field = value }

inline post(card) {
#ifdef FAULT_COUNT_FIRST
    WRITE(card, count, COUNT);
#endif
    WRITE(card, code, sync);
    WRITE(card, argument, ARGUMENT);
#ifndef FAULT_COUNT_FIRST
    WRITE(card, count, COUNT)
#endif
}

/* The message quotes the member's own card, even if its group card showed the mismatch. */
inline reject_mismatch() {
    d_step {
        assert(mismatched_sync == sync);
        assert(cards[OWN_CARD(NEIGHBOUR)].argument == 2 * sync + !deviates);
        job_has_ended = true
    }
    goto ended
}

inline await_card(card, compares) {
    if
    :: d_step { cards[card].count == COUNT || is_freed[BLOCK_OF(card)] -> TOUCH(card) }
    :: job_has_ended -> goto ended
    fi;
    d_step { TOUCH(card); assert(cards[card].code == sync) }
    if
    :: d_step { cards[card].argument == ARGUMENT || !compares -> TOUCH(card) }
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
    :: NEXT_OR_BREAK(IS_MATE);
        await_card(OWN_CARD(NEIGHBOUR), true)
    od;
#if GROUP_SIZE
    if
    :: LEADS(me) -> post(GROUP_CARD(me))
    :: else
    fi;
    do
    :: NEXT_OR_BREAK(LEADS);
        await_card(GROUP_CARD(NEIGHBOUR), COMPARES_LEADERS)
    od
#endif
}

inline depart() {
#ifndef FAULT_DEPARTS_AT_ONCE
    for (step : 0 .. MEMBERS - 1) {
        d_step { assert(!is_freed[step]); departed[step]++ }
    }
    departed[me] >= MEMBERS;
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
        WRITE(OWN_CARD(me), data, sync);
        post(OWN_CARD(me));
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
            TOUCH(OWN_CARD(NEIGHBOUR));
            assert(cards[OWN_CARD(NEIGHBOUR)].data == sync);
            step = (step + 1) % MEMBERS;
            if :: step == 0 -> break :: else fi
        }
        od
    }
    depart();
ended:
    skip
}
