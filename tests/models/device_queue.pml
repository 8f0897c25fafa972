/*
 * The device queue from kernels to the proxy: device/include/halyard/device/queue.h and proxy.cuh,
 * and src/gpu/queue_reader.h and proxy.c.
 *
 * Checked: each descriptor is executed once; its entry and data last until then; a response reaches
 * the thread that asked; an operation on the caller's node is done when it returns; a quiet, in a
 * kernel or on a CPU, covers the earlier descriptors; all positions are freed; no deadlock.
 *
 * Bounds: THREADS post DESCRIPTORS descriptors each and then do a quiet, on a queue of POSITIONS. A
 * descriptor is a put or a get, intra-node or inter-node, of up to MAX_UNITS units, or a zero-copy
 * get; ONLY_INTER_NODE leaves inter-node puts and gets. Operations on words take the same steps as
 * those of one unit. CPUS threads do one quiet each. Positions have 64 bits in the code, so they do
 * not wrap here. A descriptor's fields are written in one step. The network completes requests in
 * any order, and needs no progress call. Left out: what a fence orders, the `done` flags of host
 * fallbacks, and the threads of a subgroup.
 *
 * Spin assumes sequential consistency. In the code the order comes from these releases and
 * acquires: post and hy_descriptor_is_posted; release_entry and the same; hy_queue_index_publish
 * and await_index; the maximum and acquire_polled in await_index_cached; and those of the context's
 * `completed`.
 */
#ifndef THREADS
#define THREADS 2
#endif
#ifndef DESCRIPTORS
#define DESCRIPTORS 1
#endif
#ifndef POSITIONS
#define POSITIONS 2
#endif
#ifndef MAX_UNITS
#define MAX_UNITS 2
#endif
#ifndef CPUS
#define CPUS 0
#endif
#define DESCRIPTORS_IN_A_ROUND 2
#define ALL_DESCRIPTORS (THREADS * DESCRIPTORS)

#if ALL_DESCRIPTORS * MAX_UNITS > 8
#error "a set of descriptors must fit in a byte"
#endif

#define ENTRY(position) entries[(position) % POSITIONS]
#define STUB(position) stubs[(position) % POSITIONS]
#define DATA(position, unit) data[(position) % POSITIONS + (unit)]
#define IS_POSTED(position) (ENTRY(position).sequence == (position) + 1)

/* A position names its descriptor, so all that is written for one can be told from the rest. */
#define NAME(position) ((position) + 1)
#define RESPONSE(position) ((position) + 101)
#define BIT(position) (1 << (position))

mtype = { PUT, GET, ZERO_COPY_GET };

typedef descriptor_t { mtype kind; byte units, name, sequence; bool is_intra_node }
typedef stub_t { byte request, units; bool has_response }

/* The queue. */
descriptor_t entries[POSITIONS];
byte data[POSITIONS + MAX_UNITS - 1];
byte issued, completed, tail;
bool dirty;

/* The device state, in GPU memory. */
byte reserved, cached_completed, cached_tail;

/*
 * Private to the CPUs. Network requests are numbered from 1, and `outstanding` holds, by that
 * number, the name of each inter-node descriptor that is not yet complete.
 */
stub_t stubs[POSITIONS];
byte outstanding[ALL_DESCRIPTORS + 1], requests_issued, requests_completed, reserved_seen;
bool is_locked;

/* Only for the checks. The first three are sets of descriptors. */
byte posted, executed, marked_dirty, threads_started, threads_finished;

/* ---- Kernels ---- */

inline await_index_cached(index, cached, wanted) {
    if
    :: cached >= wanted
    :: else ->
        d_step { index >= wanted -> seen = index }
        d_step { cached = (seen > cached -> seen : cached); seen = 0 }
    fi
}

/* The two halves of reserve. */
inline take_positions() {
    position = reserved;
    reserved = reserved + units;
    mine = mine | BIT(position)
}

inline await_capacity() {
#if defined(FAULT_WAITS_FOR_ONE_UNIT)
    await_index_cached(tail, cached_tail, position + 1 - POSITIONS)
#elif defined(FAULT_NO_WAIT_FOR_CAPACITY)
    skip
#else
    await_index_cached(tail, cached_tail, position + units - POSITIONS)
#endif
}

inline post() {
    d_step {
        ENTRY(position).kind = kind;
        ENTRY(position).units = units;
        ENTRY(position).is_intra_node = is_intra_node;
        ENTRY(position).name = NAME(position);
        ENTRY(position).sequence = 0
    }
    d_step { ENTRY(position).sequence = position + 1; posted = posted | BIT(position) }
}

/* Locals go back to 0 after use, and data is wiped once read. Both save states. */
#define FOR_EACH_UNIT(units, step) \
    do \
    :: d_step { unit < units - 1 -> step; unit++ } \
    :: atomic { unit == units - 1 -> step; unit = 0; break } \
    od

inline take(position, expected) {
    assert(DATA(position, unit) == expected);
    DATA(position, unit) = 0
}

inline put() {
#ifdef FAULT_POSTS_BEFORE_DATA
    post();
#endif
    FOR_EACH_UNIT(units, DATA(position, unit) = NAME(position));
#ifndef FAULT_POSTS_BEFORE_DATA
    post();
#endif
    if
    :: d_step { is_intra_node && issued >= position + 1 -> assert(executed & BIT(position)) }
#if CPUS
    :: d_step { !is_intra_node -> dirty = true; marked_dirty = marked_dirty | BIT(position) }
#else
    :: !is_intra_node
#endif
    fi
}

inline get() {
    post();
    await_index_cached(completed, cached_completed, position + 1);
    if
    :: kind == ZERO_COPY_GET -> assert(executed & BIT(position))
    :: else ->
        FOR_EACH_UNIT(units, take(position, RESPONSE(position)));
#ifndef FAULT_KEEPS_RESPONSES
        ENTRY(position).sequence = 0
#endif
    fi
}

inline quiet() {
    position = reserved;
#ifdef FAULT_QUIET_AWAITS_ISSUED
    issued >= position;
#else
    await_index_cached(completed, cached_completed, position);
#endif
    d_step { assert((executed & mine) == mine); mine = 0; position = 0; threads_finished++ }
}

inline choose_descriptor() {
    select (units : 1 .. MAX_UNITS);
    if
    :: kind = PUT
    :: kind = GET
#ifndef ONLY_INTER_NODE
    :: kind = PUT; is_intra_node = true
    :: kind = GET; is_intra_node = true
    :: kind = ZERO_COPY_GET; units = 1
#endif
    fi
}

active [THREADS] proctype thread() {
    byte started, mine, position, units, unit, seen;
    mtype kind;
    bool is_intra_node;

    /* The threads are alike, so it loses nothing to number them by their first descriptors. */
    do
    :: atomic {
        started < DESCRIPTORS && (started > 0 || threads_started == _pid);
        threads_started = threads_started + (started == 0);
        started++;
        choose_descriptor();
        take_positions()
    }
        await_capacity();
        if
        :: kind == PUT -> put()
        :: else -> get()
        fi;
        atomic { kind = 0; units = 0; is_intra_node = false; position = 0 }
    :: started == DESCRIPTORS -> break
    od;
    quiet()
}

/* ---- The proxy and the network ---- */

/*
 * This is one step, because it may come at any time until the descriptor is complete. The network
 * needs the entry too, since the operands of operations on words are passed in place.
 */
inline execute() {
    assert(ENTRY(position).name == NAME(position));
    assert(!(executed & BIT(position)));
    for (unit : 0 .. ENTRY(position).units - 1) {
        if
        :: ENTRY(position).kind == PUT -> take(position, NAME(position))
        :: ENTRY(position).kind == GET -> DATA(position, unit) = RESPONSE(position)
        :: else
        fi
    }
    unit = 0;
    executed = executed | BIT(position)
}

inline issue_descriptors() {
    do
    :: if
        :: d_step { ENTRY(position).is_intra_node -> execute() }
        :: d_step {
            !ENTRY(position).is_intra_node;
            requests_issued++;
            outstanding[requests_issued] = NAME(position)
        }
        fi;
        d_step {
            assert(ENTRY(position).name == NAME(position));
            STUB(position).request = requests_issued;
            STUB(position).units = ENTRY(position).units;
            STUB(position).has_response = ENTRY(position).kind == GET;
            position = position + ENTRY(position).units;
            in_round++
        }
        if
        :: in_round < DESCRIPTORS_IN_A_ROUND && IS_POSTED(position)
        :: else -> break
        fi
    od;
    atomic { issued = position; position = 0; in_round = 0 }
}

#define CAN_COMPLETE(position) \
    (position < issued && STUB(position).request <= requests_completed)

/*
 * This is one step: the code reads the count of completed requests once, and the stubs are private.
 */
inline find_completed() {
    position = completed;
    do
    :: CAN_COMPLETE(position) -> position = position + STUB(position).units
    :: else -> break
    od
}

#ifdef FAULT_FREES_UNREAD_RESPONSES
#define CAN_FREE(position) (position < completed)
#else
#define CAN_FREE(position) \
    (position < completed && !(STUB(position).has_response && IS_POSTED(position)))
#endif

/* This also wipes what nobody may read any more, except `sequence`, which the code reads again. */
inline free_entry() {
    unit = STUB(position).units;
    STUB(position).request = 0;
    STUB(position).units = 0;
    STUB(position).has_response = false;
    ENTRY(position).kind = 0;
    ENTRY(position).units = 0;
    ENTRY(position).name = 0;
    ENTRY(position).is_intra_node = false;
    position = position + unit;
    unit = 0
}

inline advance_tail() {
    do
    :: d_step { CAN_FREE(position) -> free_entry() }
    :: else -> break
    od;
    atomic { tail = position; position = 0 }
}

/*
 * The code tries its three jobs in turn, for ever. Taking any that has work covers the same runs,
 * and lets a deadlock show as a state in which nothing can move.
 */
active proctype proxy() {
    byte position, unit, in_round;

    do
    :: d_step { IS_POSTED(issued) -> position = issued }
        issue_descriptors()
    :: atomic { CAN_COMPLETE(completed) -> find_completed() }
        atomic { completed = position; position = 0 }
    :: d_step { CAN_FREE(tail) -> position = tail; free_entry() }
        advance_tail()
    :: threads_finished == THREADS && tail == reserved -> break
    od;
    assert(executed == posted)
}

inline choose_request() {
    request = requests_completed + 1;
    do
    :: request < requests_issued -> request++
    :: outstanding[request] || request == requests_issued -> break
    od;
    request = (outstanding[request] -> request : requests_completed + 1);
    position = outstanding[request] - 1
}

inline complete_request() {
    outstanding[request] = 0;
    do
    :: requests_completed < requests_issued && !outstanding[requests_completed + 1] ->
        requests_completed++
    :: else -> break
    od;
    request = 0;
    position = 0
}

active proctype network() {
    byte request, position, unit;

end:
    do
    :: atomic {
        requests_completed < requests_issued -> choose_request(); execute(); complete_request()
    }
    od
}

/* ---- complete_for_kernels ---- */

#if CPUS
active [CPUS] proctype cpu_quiet() {
    byte earlier, wanted;

    earlier = marked_dirty;
    d_step { !is_locked -> is_locked = true }
    if
#ifdef FAULT_CLEARS_DIRTY_LAST
    :: dirty -> reserved_seen = reserved; dirty = false
#else
    :: d_step { dirty -> dirty = false }
        reserved_seen = reserved
#endif
    :: else
    fi;
    d_step { wanted = reserved_seen; is_locked = false }
    d_step {
        completed >= wanted;
        assert((executed & earlier) == earlier);
        earlier = 0;
        wanted = 0
    }
}
#endif
