#include "cuda/service_instance.h"

#include "cuda/burst.h"
#include "diag/wait.h"
#include "util/settings.h"

#include <inttypes.h>

/* If the GPU has capacity, a new instance is serving a few microseconds after its launch. */
enum { START_TIMEOUT_NS = 30000 };

/* Only the driver can tell that a kernel has failed. */
enum { SPINS_BETWEEN_QUERIES = 1 << 14 };

hy_service_instance_t *hy_service_active;

static hy_service_launch_t *launch_kernel;
static atomic_bool may_launch;
static hy_service_instance_t instances[HY_SERVICE_INSTANCES];
static hy_service_instance_t *starting; /* Launched, but not yet seen to be open; or NULL. */
static _Atomic uint64_t commands_accepted, commands_flushed;
static uint64_t commands_withdrawn, launches, launched_at;
static hy_burst_t burst;

CUresult hy_service_spin(const hy_service_instance_t *instance, unsigned *spins)
{
    hy_cuda_guard_t guard;

    hy_spin(spins);
    if (HY_LIKELY(*spins % SPINS_BETWEEN_QUERIES != 0))
        return CUDA_SUCCESS;

    CUresult result = hy_cuda_guard_enter(hy_cuda_context, &guard);
    if (result == CUDA_SUCCESS)
        result = hy_cuda_guard_leave(guard, hy_cuda.cuStreamQuery(instance->stream));
    return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
}

static CUresult await_completed(const hy_service_instance_t *instance, size_t queue, uint64_t count)
{
    CUresult result = CUDA_SUCCESS;

    for (unsigned spins = 0;
         result == CUDA_SUCCESS && hy_service_completed(instance, queue) < count;)
        result = hy_service_spin(instance, &spins);
    return result;
}

bool hy_service_is_flushed(void)
{
    return atomic_load_explicit(&commands_flushed, memory_order_acquire) ==
           atomic_load_explicit(&commands_accepted, memory_order_relaxed);
}

CUresult hy_service_flush(void)
{
    const uint64_t commands = atomic_load_explicit(&commands_accepted, memory_order_acquire);

    if (commands == atomic_load_explicit(&commands_flushed, memory_order_acquire))
        return CUDA_SUCCESS;
    for (const hy_service_instance_t *instance = instances;
         instance < instances + HY_SERVICE_INSTANCES; instance++) {
        for (size_t queue = 0; queue < HY_SERVICE_QUEUES; queue++) {
            const CUresult result =
                await_completed(instance, queue, hy_service_accepted(instance, queue));

            if (result != CUDA_SUCCESS)
                return result;
        }
    }
    atomic_store_explicit(&commands_flushed, commands, memory_order_release);
    return CUDA_SUCCESS;
}

static void set_states(hy_service_instance_t *instance, hy_service_state_t state)
{
    for (size_t queue = 0; queue < HY_SERVICE_QUEUES; queue++)
        atomic_store_explicit(hy_shared64(&instance->queues->status[queue].word),
                              hy_service_accepted(instance, queue) * HY_SERVICE_STATES + state,
                              memory_order_release);
}

/* A failed launch is not reported here: the driver's copy will fail too, and report it. */
static bool try_launch(void)
{
    hy_service_instance_t *instance = &instances[(launches + 1) % HY_SERVICE_INSTANCES];
    hy_service_task_t task = {
        .queues = instance->queues, .launch = launches + 1, .idle_ns = hy_burst_idle_ns(&burst)};
    hy_cuda_guard_t guard;

    if (starting || instance == hy_service_active ||
        !atomic_load_explicit(&may_launch, memory_order_relaxed))
        return false;
    for (size_t queue = 0; queue < HY_SERVICE_QUEUES; queue++) {
        if (hy_service_state(instance, queue) != HY_SERVICE_STOPPED)
            return false;
        task.positions[queue] = hy_service_accepted(instance, queue);
    }
    if (hy_cuda_guard_enter(hy_cuda_context, &guard) != CUDA_SUCCESS)
        return false;
    set_states(instance, HY_SERVICE_STARTING);

    const CUresult launched = launch_kernel(instance->stream, &task);
    if (launched != CUDA_SUCCESS)
        set_states(instance, HY_SERVICE_STOPPED);
    if (hy_cuda_guard_leave(guard, launched) != CUDA_SUCCESS) {
        hy_service_allow(false);
        return false;
    }
    launches++;
    launched_at = hy_nanoseconds();
    starting = instance;
    return true;
}

/* The flush keeps commands for one address in order from one instance to the next. */
bool hy_service_deactivate(void)
{
    if (hy_service_active)
        hy_burst_update_backoff(&burst);
    hy_service_active = NULL;
    return hy_service_flush() == CUDA_SUCCESS;
}

/*
 * Activates the starting instance if all its queues are open, and drops it if they never will be.
 */
static void poll_starting(void)
{
    for (size_t queue = HY_SERVICE_QUEUES; queue-- > 0;) {
        const hy_service_state_t state = hy_service_state(starting, queue);

        if (state == HY_SERVICE_STARTING)
            return;
        if (!hy_service_is_open(state)) {
            starting = NULL;
            if (!hy_service_active)
                hy_burst_update_backoff(&burst);
            return;
        }
    }
    if (hy_service_deactivate())
        hy_service_active = starting;
    starting = NULL;
}

static bool is_about_to_start(void)
{
    return starting && hy_nanoseconds() - launched_at < START_TIMEOUT_NS;
}

bool hy_service_is_worth_trying(size_t bytes, uint64_t since_last)
{
    hy_burst_note_call(&burst, bytes, since_last);
    if (starting)
        poll_starting();
    if (hy_service_active &&
        !hy_service_is_open(hy_service_state(hy_service_active, HY_WORD_QUEUE)) &&
        !hy_service_deactivate())
        return false;
    return hy_service_active || is_about_to_start() ||
           (!starting && hy_burst_wants_launch(&burst) && try_launch());
}

/*
 * The wait is short, because the GPU may be filled by a kernel that waits for the very command that
 * is about to be posted.
 */
bool hy_service_await_active(void)
{
    if (!hy_service_active && !starting)
        try_launch();
    for (unsigned spins = 0; starting; hy_spin(&spins)) {
        const bool may_wait = !hy_service_active && is_about_to_start();

        poll_starting();
        if (!may_wait)
            break;
    }
    return hy_service_active;
}

void hy_service_note_commands(size_t accepted, size_t withdrawn, bool is_expiring)
{
    atomic_store_explicit(&commands_accepted,
                          atomic_load_explicit(&commands_accepted, memory_order_relaxed) + accepted,
                          memory_order_release);
    commands_withdrawn += withdrawn;
    hy_burst_note_commands(&burst, accepted);
    if (is_expiring && hy_burst_broke_even(&burst))
        try_launch();
}

/*
 * The streams have default priority, so that a grid that is waiting for SMs gets them before the
 * next instance does.
 */
bool hy_service_start(hy_service_launch_t *launch, hy_service_queues_t *pinned, hy_reason_t *why)
{
    launch_kernel = launch;
    for (size_t i = 0; i < HY_SERVICE_INSTANCES; i++) {
        instances[i].queues = &pinned[i];
        if (!hy_cuda_try(why, "create a stream",
                         hy_cuda.cuStreamCreate(&instances[i].stream, CU_STREAM_NON_BLOCKING)))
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
                "the service kernel was launched %" PRIu64 " times and accepted %" PRIu64
                " commands; %" PRIu64 " were withdrawn",
                launches, atomic_load_explicit(&commands_accepted, memory_order_relaxed),
                commands_withdrawn);
    for (hy_service_instance_t *instance = instances; instance < instances + HY_SERVICE_INSTANCES;
         instance++) {
        if (instance->stream && context_lives) {
            hy_cuda_check(call, "finish the GPU's work",
                          hy_cuda.cuStreamSynchronize(instance->stream));
            hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(instance->stream));
        }
        *instance = (hy_service_instance_t){0};
    }
    hy_service_active = starting = NULL;
    launches = commands_withdrawn = 0;
    burst = (hy_burst_t){0};
    atomic_store_explicit(&commands_accepted, 0, memory_order_relaxed);
    atomic_store_explicit(&commands_flushed, 0, memory_order_relaxed);
}
