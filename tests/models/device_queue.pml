/*
 * The ring of orders from kernels to the proxy: device/include/halyard/device/queue.h and
 * proxy.cuh, and src/gpu/queue_reader.h and proxy.c.
 *
 * Checked: each order is carried out once; its record and data last until then; an answer reaches
 * the thread that asked; an order for the caller's node is carried out when it returns; a quiet, in
 * a kernel or on a CPU, covers the earlier orders; all positions are freed; no deadlock.
 *
 * Bounds: THREADS give ORDERS orders each and then do a quiet, on a ring of POSITIONS. An order is
 * a put or a get, near or far, of up to MOST_UNITS units, or a direct get; ONLY_FAR leaves far puts
 * and gets. Orders on words take the steps of those of one unit. CPUS threads do one quiet each.
 * Positions have 64 bits in the code, so they do not wrap here. A record's fields are written in
 * one step. The network finishes far orders in any order, and needs no push. Left out: what a fence
 * orders, the `done` flags of collectives, and the lanes of a crew.
 *
 * Spin assumes sequential consistency. In the code the order comes from these releases and
 * acquires: post and hy_descriptor_is_posted; give_up and the same; hy_queue_index_publish and await_cursor;
 * the maximum and acquire_looks in await_known; and those of the context's `completed`.
 */
#ifndef THREADS
#define THREADS 2
#endif
#ifndef ORDERS
#define ORDERS 1
#endif
#ifndef POSITIONS
#define POSITIONS 2
#endif
#ifndef MOST_UNITS
#define MOST_UNITS 2
#endif
#ifndef CPUS
#define CPUS 0
#endif
#define ORDERS_IN_A_ROUND 2
#define TICKETS (THREADS * ORDERS)

#if TICKETS * MOST_UNITS > 8
#error "a set of orders must fit in a byte"
#endif

#define ORDER(position) orders[(position) % POSITIONS]
#define STUB(position) stubs[(position) % POSITIONS]
#define DATA(position, unit) data[(position) % POSITIONS + (unit)]
#define IS_POSTED(position) (ORDER(position).stamp == (position) + 1)

/* A position names its order, so all that is written for the order can be told from the rest. */
#define NAME(position) ((position) + 1)
#define ANSWER(position) ((position) + 101)
#define BIT(position) (1 << (position))

mtype = { PUT, GET, DIRECT_GET };

typedef order_t { mtype kind; byte units, name, stamp; bool is_near }
typedef stub_t { byte ticket, units; bool has_answer }

/* The ring. */
order_t orders[POSITIONS];
byte data[POSITIONS + MOST_UNITS - 1];
byte begun, completed, freed;
bool news;

/* The ledger, in GPU memory. */
byte reserved, known_completed, known_freed;

/* The CPUs' own. `flights` holds, by ticket, the names of the far orders that are under way. */
stub_t stubs[POSITIONS];
byte flights[TICKETS + 1], tickets_issued, tickets_completed, orders_seen;
bool is_locked;

/* Only for the checks. The first three are sets of orders. */
byte posted, carried_out, seen_off, threads_started, threads_finished;

/* ---- Kernels ---- */

inline await_known(cursor, copy, wanted) {
    if
    :: copy >= wanted
    :: else ->
        d_step { cursor >= wanted -> seen = cursor }
        d_step { copy = (seen > copy -> seen : copy); seen = 0 }
    fi
}

/* The two halves of reserve. */
inline take_positions() {
    position = reserved;
    reserved = reserved + units;
    mine = mine | BIT(position)
}

inline await_room() {
#if defined(FAULT_ROOM_FOR_ONE_UNIT)
    await_known(freed, known_freed, position + 1 - POSITIONS)
#elif defined(FAULT_NO_WAIT_FOR_ROOM)
    skip
#else
    await_known(freed, known_freed, position + units - POSITIONS)
#endif
}

inline post() {
    d_step {
        ORDER(position).kind = kind;
        ORDER(position).units = units;
        ORDER(position).is_near = is_near;
        ORDER(position).name = NAME(position);
        ORDER(position).stamp = 0
    }
    d_step { ORDER(position).stamp = position + 1; posted = posted | BIT(position) }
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
    :: d_step { is_near && begun >= position + 1 -> assert(carried_out & BIT(position)) }
#if CPUS
    :: d_step { !is_near -> news = true; seen_off = seen_off | BIT(position) }
#else
    :: !is_near
#endif
    fi
}

inline get() {
    post();
    await_known(completed, known_completed, position + 1);
    if
    :: kind == DIRECT_GET -> assert(carried_out & BIT(position))
    :: else ->
        FOR_EACH_UNIT(units, take(position, ANSWER(position)));
#ifndef FAULT_KEEPS_ANSWERS
        ORDER(position).stamp = 0
#endif
    fi
}

inline quiet() {
    position = reserved;
#ifdef FAULT_QUIET_AWAITS_BEGUN
    begun >= position;
#else
    await_known(completed, known_completed, position);
#endif
    d_step { assert((carried_out & mine) == mine); mine = 0; position = 0; threads_finished++ }
}

inline choose_order() {
    select (units : 1 .. MOST_UNITS);
    if
    :: kind = PUT
    :: kind = GET
#ifndef ONLY_FAR
    :: kind = PUT; is_near = true
    :: kind = GET; is_near = true
    :: kind = DIRECT_GET; units = 1
#endif
    fi
}

active [THREADS] proctype thread() {
    byte given, mine, position, units, unit, seen;
    mtype kind;
    bool is_near;

    /* The threads are alike, so it loses nothing to number them by their first orders. */
    do
    :: atomic {
        given < ORDERS && (given > 0 || threads_started == _pid);
        threads_started = threads_started + (given == 0);
        given++;
        choose_order();
        take_positions()
    }
        await_room();
        if
        :: kind == PUT -> put()
        :: else -> get()
        fi;
        atomic { kind = 0; units = 0; is_near = false; position = 0 }
    :: given == ORDERS -> break
    od;
    quiet()
}

/* ---- The proxy and the network ---- */

/*
 * One step, as it may come at any time until the order is complete. The network, too, needs the
 * record: the operands of orders on words are passed in place.
 */
inline carry_out() {
    assert(ORDER(position).name == NAME(position));
    assert(!(carried_out & BIT(position)));
    for (unit : 0 .. ORDER(position).units - 1) {
        if
        :: ORDER(position).kind == PUT -> take(position, NAME(position))
        :: ORDER(position).kind == GET -> DATA(position, unit) = ANSWER(position)
        :: else
        fi
    }
    unit = 0;
    carried_out = carried_out | BIT(position)
}

inline begin_orders() {
    do
    :: if
        :: d_step { ORDER(position).is_near -> carry_out() }
        :: d_step {
            !ORDER(position).is_near;
            tickets_issued++;
            flights[tickets_issued] = NAME(position)
        }
        fi;
        d_step {
            assert(ORDER(position).name == NAME(position));
            STUB(position).ticket = tickets_issued;
            STUB(position).units = ORDER(position).units;
            STUB(position).has_answer = ORDER(position).kind == GET;
            position = position + ORDER(position).units;
            in_round++
        }
        if
        :: in_round < ORDERS_IN_A_ROUND && IS_POSTED(position)
        :: else -> break
        fi
    od;
    atomic { begun = position; position = 0; in_round = 0 }
}

#define CAN_COMPLETE(position) (position < begun && STUB(position).ticket <= tickets_completed)

/* One step reads the ticket, and the stubs are private. */
inline find_completed() {
    position = completed;
    do
    :: CAN_COMPLETE(position) -> position = position + STUB(position).units
    :: else -> break
    od
}

#ifdef FAULT_FREES_UNREAD_ANSWERS
#define CAN_FREE(position) (position < completed)
#else
#define CAN_FREE(position) \
    (position < completed && !(STUB(position).has_answer && IS_POSTED(position)))
#endif

/* Also wipes what nobody may read any more, but for the stamp, which the code does meet again. */
inline pass_freed() {
    unit = STUB(position).units;
    STUB(position).ticket = 0;
    STUB(position).units = 0;
    STUB(position).has_answer = false;
    ORDER(position).kind = 0;
    ORDER(position).units = 0;
    ORDER(position).name = 0;
    ORDER(position).is_near = false;
    position = position + unit;
    unit = 0
}

inline free_orders() {
    do
    :: d_step { CAN_FREE(position) -> pass_freed() }
    :: else -> break
    od;
    atomic { freed = position; position = 0 }
}

/*
 * The code tries its three jobs in turn, for ever. Taking any that has work covers the same runs,
 * and lets a deadlock show as a state in which nothing can move.
 */
active proctype proxy() {
    byte position, unit, in_round;

    do
    :: d_step { IS_POSTED(begun) -> position = begun }
        begin_orders()
    :: atomic { CAN_COMPLETE(completed) -> find_completed() }
        atomic { completed = position; position = 0 }
    :: d_step { CAN_FREE(freed) -> position = freed; pass_freed() }
        free_orders()
    :: threads_finished == THREADS && freed == reserved -> break
    od;
    assert(carried_out == posted)
}

inline choose_flight() {
    ticket = tickets_completed + 1;
    do
    :: ticket < tickets_issued -> ticket++
    :: flights[ticket] || ticket == tickets_issued -> break
    od;
    ticket = (flights[ticket] -> ticket : tickets_completed + 1);
    position = flights[ticket] - 1
}

inline land_flight() {
    flights[ticket] = 0;
    do
    :: tickets_completed < tickets_issued && !flights[tickets_completed + 1] -> tickets_completed++
    :: else -> break
    od;
    ticket = 0;
    position = 0
}

active proctype network() {
    byte ticket, position, unit;

end:
    do
    :: atomic { tickets_completed < tickets_issued -> choose_flight(); carry_out(); land_flight() }
    od
}

/* ---- complete_for_kernels ---- */

#if CPUS
active [CPUS] proctype cpu_quiet() {
    byte earlier, wanted;

    earlier = seen_off;
    d_step { !is_locked -> is_locked = true }
    if
#ifdef FAULT_CLEARS_NEWS_LAST
    :: news -> orders_seen = reserved; news = false
#else
    :: d_step { news -> news = false }
        orders_seen = reserved
#endif
    :: else
    fi;
    d_step { wanted = orders_seen; is_locked = false }
    d_step {
        completed >= wanted;
        assert((carried_out & earlier) == earlier);
        earlier = 0;
        wanted = 0
    }
}
#endif
