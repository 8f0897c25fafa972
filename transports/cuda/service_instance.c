#include "cuda/service_instance.h"

#include "cuda/burst.h"
#include "diag/wait.h"
#include "util/settings.h"

#include <inttypes.h>

/* A launch that finds room on the GPU is serving a few microseconds after the call. */
enum { ARRIVAL_PATIENCE_NS = 30000 };

/* Only the driver can tell that a kernel has failed. */
enum { SPINS_BETWEEN_QUERIES = 1 << 14 };

hy_shift_t *hy_serving_shift;

static hy_service_launch_t *launch_kernel;
static atomic_bool may_launch;
static hy_shift_t shifts[HY_SERVICE_INSTANCES];
static hy_shift_t *awaited; /* Launched, but not yet seen to listen. Or NULL. */
static _Atomic uint64_t orders_taken, orders_settled;
static uint64_t orders_given_back, launches, launched_at;
static hy_burst_t burst;

CUresult hy_shift_bear_with(const hy_shift_t *shift, unsigned *spins)
{
    hy_cuda_guard_t visit;

    hy_spin(spins);
    if (HY_LIKELY(*spins % SPINS_BETWEEN_QUERIES != 0))
        return CUDA_SUCCESS;

    CUresult result = hy_cuda_guard_enter(hy_cuda_context, &visit);
    if (result == CUDA_SUCCESS)
        result = hy_cuda_guard_leave(visit, hy_cuda.cuStreamQuery(shift->stream));
    return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
}

static CUresult await_count(const hy_shift_t *shift, size_t lane, uint64_t count)
{
    CUresult result = CUDA_SUCCESS;

    for (unsigned spins = 0; result == CUDA_SUCCESS && hy_lane_done(shift, lane) < count;)
        result = hy_shift_bear_with(shift, &spins);
    return result;
}

bool hy_service_is_flushed(void)
{
    return atomic_load_explicit(&orders_settled, memory_order_acquire) ==
           atomic_load_explicit(&orders_taken, memory_order_relaxed);
}

CUresult hy_service_flush(void)
{
    const uint64_t orders = atomic_load_explicit(&orders_taken, memory_order_acquire);

    if (orders == atomic_load_explicit(&orders_settled, memory_order_acquire))
        return CUDA_SUCCESS;
    for (const hy_shift_t *shift = shifts; shift < shifts + HY_SERVICE_INSTANCES; shift++) {
        for (size_t lane = 0; lane < HY_SERVICE_QUEUES; lane++) {
            const CUresult result = await_count(shift, lane, hy_lane_taken(shift, lane));

            if (result != CUDA_SUCCESS)
                return result;
        }
    }
    atomic_store_explicit(&orders_settled, orders, memory_order_release);
    return CUDA_SUCCESS;
}

static void set_states(hy_shift_t *shift, hy_lane_state_t state)
{
    for (size_t lane = 0; lane < HY_SERVICE_QUEUES; lane++)
        atomic_store_explicit(hy_shared64(&shift->mailbox->status[lane].word),
                              hy_lane_taken(shift, lane) * HY_LANE_STATES + state,
                              memory_order_release);
}

/* A launch that fails is left to the driver's copy to report, which will fail too. */
static bool try_launch(void)
{
    hy_shift_t *shift = &shifts[(launches + 1) % HY_SERVICE_INSTANCES];
    hy_service_task_t task = {
        .mailbox = shift->mailbox, .launch = launches + 1, .idle_ns = hy_burst_idle_ns(&burst)};
    hy_cuda_guard_t visit;

    if (awaited || shift == hy_serving_shift ||
        !atomic_load_explicit(&may_launch, memory_order_relaxed))
        return false;
    for (size_t lane = 0; lane < HY_SERVICE_QUEUES; lane++) {
        if (hy_lane_state(shift, lane) != HY_LANE_OUT)
            return false;
        task.positions[lane] = hy_lane_taken(shift, lane);
    }
    if (hy_cuda_guard_enter(hy_cuda_context, &visit) != CUDA_SUCCESS)
        return false;
    set_states(shift, HY_LANE_COMING);

    const CUresult launched = launch_kernel(shift->stream, &task);
    if (launched != CUDA_SUCCESS)
        set_states(shift, HY_LANE_OUT);
    if (hy_cuda_guard_leave(visit, launched) != CUDA_SUCCESS) {
        hy_service_allow(false);
        return false;
    }
    launches++;
    launched_at = hy_nanoseconds();
    awaited = shift;
    return true;
}

/* Waiting for its orders keeps those for one address in sequence. */
bool hy_shifts_relieve(void)
{
    if (hy_serving_shift)
        hy_burst_judge(&burst);
    hy_serving_shift = NULL;
    return hy_service_flush() == CUDA_SUCCESS;
}

/* Hands over to the awaited shift if all its lanes listen, and forgets it if they never will. */
static void look_for_awaited(void)
{
    for (size_t lane = HY_SERVICE_QUEUES; lane-- > 0;) {
        const hy_lane_state_t state = hy_lane_state(awaited, lane);

        if (state == HY_LANE_COMING)
            return;
        if (!hy_lane_listens(state)) {
            awaited = NULL;
            if (!hy_serving_shift)
                hy_burst_judge(&burst);
            return;
        }
    }
    if (hy_shifts_relieve())
        hy_serving_shift = awaited;
    awaited = NULL;
}

static bool is_due(void)
{
    return awaited && hy_nanoseconds() - launched_at < ARRIVAL_PATIENCE_NS;
}

bool hy_service_is_worth_trying(size_t bytes, uint64_t since_last)
{
    hy_burst_note_call(&burst, bytes, since_last);
    if (awaited)
        look_for_awaited();
    if (hy_serving_shift && !hy_lane_listens(hy_lane_state(hy_serving_shift, HY_WORD_LANE)) &&
        !hy_shifts_relieve())
        return false;
    return hy_serving_shift || is_due() ||
           (!awaited && hy_burst_wants_launch(&burst) && try_launch());
}

/* The GPU may be full of a kernel that waits for this very order, so the wait is short. */
bool hy_shifts_await_service(void)
{
    if (!hy_serving_shift && !awaited)
        try_launch();
    for (unsigned spins = 0; awaited; hy_spin(&spins)) {
        const bool may_wait = !hy_serving_shift && is_due();

        look_for_awaited();
        if (!may_wait)
            break;
    }
    return hy_serving_shift;
}

void hy_shifts_note_orders(size_t taken, size_t given_back, bool is_fading)
{
    atomic_store_explicit(&orders_taken,
                          atomic_load_explicit(&orders_taken, memory_order_relaxed) + taken,
                          memory_order_release);
    orders_given_back += given_back;
    hy_burst_note_orders(&burst, taken);
    if (is_fading && hy_burst_has_paid(&burst))
        try_launch();
}

/* At the default priority, a grid that waits for room gets it before the agent's successor. */
bool hy_service_start(hy_service_launch_t *launch, hy_service_queues_t *pinned, hy_reason_t *why)
{
    launch_kernel = launch;
    for (size_t i = 0; i < HY_SERVICE_INSTANCES; i++) {
        shifts[i].mailbox = &pinned[i];
        if (!hy_cuda_try(why, "create a stream",
                         hy_cuda.cuStreamCreate(&shifts[i].stream, CU_STREAM_NON_BLOCKING)))
            return false;
    }
    return true;
}

void hy_service_allow(bool is_allowed)
{
    atomic_store_explicit(&may_launch, is_allowed, memory_order_relaxed);
}

void hy_service_stop(const char *call, bool context_lives)
{
    hy_service_allow(false);
    if (hy_settings.debug)
        hy_warn(call,
                "the agent was launched %" PRIu64 " times, took %" PRIu64
                " orders and gave back %" PRIu64,
                launches, atomic_load_explicit(&orders_taken, memory_order_relaxed),
                orders_given_back);
    for (hy_shift_t *shift = shifts; shift < shifts + HY_SERVICE_INSTANCES; shift++) {
        if (shift->stream && context_lives) {
            hy_cuda_check(call, "finish the GPU's work",
                          hy_cuda.cuStreamSynchronize(shift->stream));
            hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(shift->stream));
        }
        *shift = (hy_shift_t){0};
    }
    hy_serving_shift = awaited = NULL;
    launches = orders_given_back = 0;
    burst = (hy_burst_t){0};
    atomic_store_explicit(&orders_taken, 0, memory_order_relaxed);
    atomic_store_explicit(&orders_settled, 0, memory_order_relaxed);
}
