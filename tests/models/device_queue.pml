/*
 * The device queue from kernels to the proxy: device/include/halyard/device/queue.h and queue.cuh,
 * and src/gpu/queue_reader.h and proxy.c.
 *
 * Checked: each descriptor is executed once; its entry and data last until then; a response reaches
 * the thread that asked; an operation on the caller's node is done when it returns; a quiet, in a
 * kernel or on a CPU, covers the earlier descriptors of its context; all positions are freed; no
 * deadlock. With STALLED_CONTEXT the network never completes the requests of context 1, and the
 * quiets of context 0 must end all the same.
 *
 * Bounds: THREADS post DESCRIPTORS descriptors each and then do a quiet, on a queue of POSITIONS.
 * Thread i uses context i % CONTEXTS. A descriptor has up to MAX_UNITS units, and is one of the
 * kinds below; ONLY_NBI leaves the one that frees its entry at once. With POLLS_TAIL every peer is
 * mapped, so nothing lingers. CPUS threads do one quiet each, on context 0. Positions have 64 bits
 * in the code, so they do not wrap here. A descriptor's fields are written in one step. Staging and
 * the transports are one process that completes requests in any order. Left out: what a fence
 * orders, the flush of all contexts, host fallbacks, and the threads of a subgroup.
 *
 * Spin assumes sequential consistency. In the code the order comes from these releases and
 * acquires: set_state and the proxy's loads of the state; hy_staged_announce or finish_now, and
 * await_proxy; the proxy's store of the tail and await_proxy; raise_released and acquire_polled.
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
#ifndef CONTEXTS
#define CONTEXTS 1
#endif
#ifndef CPUS
#define CPUS 0
#endif

#if THREADS * (DESCRIPTORS * MAX_UNITS + 1) > 8
#error "a set of descriptors must fit in a byte"
#endif

#define ENTRY(position) entries[(position) % POSITIONS]
#define DATA(position, unit) data[(position) % POSITIONS + (unit)]
#define MAX(a, b) ((a) > (b) -> (a) : (b))

/* A position names its descriptor, so all that is written for one can be told from the rest. */
#define NAME(position) ((position) + 1)
#define RESPONSE(position) ((position) + 101)
#define BIT(position) (1 << (position))
#define BEFORE(position) (BIT(position) - 1)

/*
 * NBI is a transfer whose data the proxy moves. PUT has its data in the queue, and may linger.
 * NODE_PUT is the same within the node, where its caller waits. GET has a response.
 */
mtype = { NBI, PUT, NODE_PUT, GET, FLUSH };

#define FREE 0
#define POSTED 1
#define DONE 2

typedef descriptor_t { mtype kind; byte units, name, context, state; bool waits }
typedef slot_t { byte posted, flushed, completed }

/* The queue, in pinned memory. */
descriptor_t entries[POSITIONS];
byte data[POSITIONS + MAX_UNITS - 1];
byte tail;
bool dirty;

/* The device state, in GPU memory. */
byte reserved, cached_tail;
slot_t slots[CONTEXTS];

/* Private to the CPUs. The sets say what each endpoint has outstanding, and what holds its entry. */
byte taken, outstanding[CONTEXTS], holding, end_seen;
bool is_locked;

/* Only for the checks. The first three are sets of descriptors. */
byte all_posted, executed, marked_dirty, threads_finished;

/* ---- Kernels ---- */

inline reserve() {
    seen = cached_tail;
    d_step { position = reserved; reserved = reserved + units }
    if
#if defined(FAULT_WAITS_FOR_ONE_UNIT)
    :: position + 1 > seen + POSITIONS -> d_step { tail + POSITIONS >= position + 1 -> seen = tail }
#elif !defined(FAULT_NO_WAIT_FOR_CAPACITY)
    :: position + units > seen + POSITIONS ->
        d_step { tail + POSITIONS >= position + units -> seen = tail }
#endif
    :: else
    fi;
    d_step { cached_tail = MAX(cached_tail, seen); seen = 0 }
}

#ifdef POLLS_TAIL
#define HOLDS_ENTRY (kind == GET)
#else
#define HOLDS_ENTRY (kind == GET || kind == NODE_PUT || kind == FLUSH)
#endif

inline post() {
    d_step {
        ENTRY(position).kind = kind;
        ENTRY(position).units = units;
        ENTRY(position).name = NAME(position);
        ENTRY(position).context = _pid % CONTEXTS;
        ENTRY(position).waits = HOLDS_ENTRY;
        ENTRY(position).state = FREE
    }
    d_step { ENTRY(position).state = POSTED; all_posted = all_posted | BIT(position) }
}

inline await_completion() {
#ifdef POLLS_TAIL
    tail >= position + 1
#else
    ENTRY(position).state == DONE;
    ENTRY(position).state = FREE
#endif
}

#define SLOT slots[_pid % CONTEXTS]

inline leave_outstanding() {
    d_step { SLOT.posted = MAX(SLOT.posted, position + 1); mine = mine | BIT(position) }
#if CPUS
    if
    :: d_step { _pid % CONTEXTS == 0 -> dirty = true; marked_dirty = marked_dirty | BIT(position) }
    :: else
    fi
#endif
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
    :: kind == NODE_PUT -> await_completion(); assert(executed & BIT(position))
    :: else -> leave_outstanding()
    fi
}

inline get() {
    post();
    ENTRY(position).state == DONE;
    FOR_EACH_UNIT(units, take(position, RESPONSE(position)));
#ifndef FAULT_KEEPS_RESPONSES
    ENTRY(position).state = FREE
#endif
}

/* Of the threads that wait for the same descriptors, the first posts a flush. */
inline quiet() {
    wanted = SLOT.posted;
    if
    :: SLOT.completed >= wanted
    :: else ->
        d_step { seen = SLOT.flushed; SLOT.flushed = MAX(seen, wanted) }
        if
#ifdef FAULT_JOINS_ANY_FLUSH
        :: atomic { seen > 0 -> wanted = seen; seen = 0 } SLOT.completed >= wanted
#else
        :: atomic { seen >= wanted -> seen = 0 } SLOT.completed >= wanted
#endif
        :: atomic { else -> kind = FLUSH; units = 1 }
            reserve();
            post();
            await_completion();
            SLOT.completed = MAX(SLOT.completed, wanted)
        fi
    fi;
    d_step { assert((executed & mine) == mine); mine = 0; wanted = 0; position = 0 }
}

inline choose_descriptor() {
    select (units : 1 .. MAX_UNITS);
    if
#ifndef POLLS_TAIL
    :: kind = NBI; units = 1
#endif
#if !defined(ONLY_NBI) && !defined(POLLS_TAIL)
    :: kind = PUT
#endif
#ifndef ONLY_NBI
    :: kind = NODE_PUT
    :: kind = GET
#endif
    fi
}

active [THREADS] proctype thread() {
    byte started, mine, position, units, unit, seen, wanted;
    mtype kind;

    do
    :: atomic { started < DESCRIPTORS -> started++; choose_descriptor() }
        reserve();
        if
        :: kind == NBI -> post(); leave_outstanding()
        :: kind == GET -> get()
        :: else -> put()
        fi;
        atomic { kind = 0; units = 0; position = 0 }
    :: started == DESCRIPTORS -> break
    od;
#ifdef STALLED_CONTEXT
    if
    :: _pid % CONTEXTS == 0 -> quiet()
    :: else
    fi;
#else
    quiet();
#endif
    threads_finished++
}

/* ---- The proxy, and staging and the transports behind it ---- */

#ifdef FAULT_TAKES_FROM_FULL_QUEUE
#define CAN_TAKE (ENTRY(taken).state == POSTED)
#else
#define CAN_TAKE (taken < tail + POSITIONS && ENTRY(taken).state == POSTED)
#endif

#ifdef FAULT_FREES_UNREAD_RESPONSES
#define CAN_FREE (tail < taken && ENTRY(tail).state != POSTED)
#else
#define CAN_FREE (tail < taken && ENTRY(tail).state == (ENTRY(tail).waits -> FREE : DONE))
#endif

inline take_descriptor() {
    assert(ENTRY(taken).name == NAME(taken));
    outstanding[ENTRY(taken).context] = outstanding[ENTRY(taken).context] | BIT(taken);
    if
    :: ENTRY(taken).kind == NBI -> ENTRY(taken).state = DONE
    :: else -> holding = holding | BIT(taken)
    fi;
    taken = taken + ENTRY(taken).units
}

/* This also wipes what nobody may read any more. */
inline free_entry() {
    units = ENTRY(tail).units;
    ENTRY(tail).state = FREE;
    ENTRY(tail).kind = 0;
    ENTRY(tail).units = 0;
    ENTRY(tail).name = 0;
    ENTRY(tail).context = 0;
    ENTRY(tail).waits = false
}

/*
 * The code tries its jobs in turn, for ever. Taking any that has work covers the same runs, and
 * lets a deadlock show as a state in which nothing can move.
 */
active proctype proxy() {
    byte units;

    do
    :: d_step { CAN_TAKE -> take_descriptor() }
    :: d_step { CAN_FREE -> free_entry() }
        d_step { tail = tail + units; units = 0 }
    :: threads_finished == THREADS && tail == reserved -> break
    od;
#ifndef STALLED_CONTEXT
    assert(executed == all_posted)
#endif
}

/* This is one step, because it may come at any time until the entry is done. */
inline execute() {
    assert(!(executed & BIT(position)));
    if
    :: holding & BIT(position) ->
        assert(ENTRY(position).name == NAME(position));
        for (unit : 0 .. ENTRY(position).units - 1) {
            if
            :: ENTRY(position).kind == GET -> DATA(position, unit) = RESPONSE(position)
            :: ENTRY(position).kind == FLUSH
            :: else -> take(position, NAME(position))
            fi
        }
        ENTRY(position).state = DONE
    :: else
    fi;
    executed = executed | BIT(position);
    holding = holding & ~BIT(position)
}

#if defined(FAULT_FLUSH_DOES_NOT_WAIT)
#define AWAITED_BY_FLUSH(context) 0
#elif defined(FAULT_FLUSH_AWAITS_ALL_CONTEXTS)
#define AWAITED_BY_FLUSH(context) (outstanding[0] | outstanding[1])
#else
#define AWAITED_BY_FLUSH(context) outstanding[context]
#endif

#define IS_FLUSH(p) ((holding & BIT(p)) && ENTRY(p).kind == FLUSH)
#define COMPLETE(c, p) \
    :: d_step { \
        (outstanding[c] & BIT(p)) && !(IS_FLUSH(p) && (AWAITED_BY_FLUSH(c) & BEFORE(p))) -> \
        position = p; \
        execute(); \
        outstanding[c] = outstanding[c] & ~BIT(p); \
        position = 0; \
        unit = 0 \
    }
#define COMPLETE_ANY(c) \
    COMPLETE(c, 0) COMPLETE(c, 1) COMPLETE(c, 2) COMPLETE(c, 3) \
    COMPLETE(c, 4) COMPLETE(c, 5) COMPLETE(c, 6) COMPLETE(c, 7)

active proctype network() {
    byte position, unit;

end:
    do
    COMPLETE_ANY(0)
#if CONTEXTS > 1 && !defined(STALLED_CONTEXT)
    COMPLETE_ANY(1)
#endif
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
    :: dirty -> end_seen = reserved; dirty = false
#else
    :: d_step { dirty -> dirty = false }
        end_seen = reserved
#endif
    :: else
    fi;
    d_step { wanted = end_seen; is_locked = false }
    d_step { taken >= wanted -> wanted = outstanding[0] }
    d_step {
        (outstanding[0] & wanted) == 0;
        assert((executed & earlier) == earlier);
        earlier = 0;
        wanted = 0
    }
}
#endif
