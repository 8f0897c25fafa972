/* How a kernel reports a bad argument or a long wait to the host, and learns of an abort. */
#ifndef HALYARD_DEVICE_REPORT_CUH
#define HALYARD_DEVICE_REPORT_CUH

#include <halyard/device/memory.cuh>

namespace halyard
{

HALYARD_DEVICE void fill_caller(halyard_caller_t *caller, const char *call)
{
    caller->block[0] = blockIdx.x;
    caller->block[1] = blockIdx.y;
    caller->block[2] = blockIdx.z;
    caller->thread[0] = threadIdx.x;
    caller->thread[1] = threadIdx.y;
    caller->thread[2] = threadIdx.z;
#ifdef HALYARD_LIBRARY
    caller->host_call = call;
#else
    caller->host_call = nullptr;
#pragma unroll 1
    for (unsigned i = 0; i < sizeof caller->call - 1; i++) {
        caller->call[i] = call[i];
        if (call[i] == '\0')
            break;
    }
#endif
}

/* Of all threads that try with one sequence number, only the first writes the report. */
HALYARD_DEVICE void try_report(halyard_report_t *report, uint32_t *latest, uint32_t sequence,
                               const char *call, halyard_event_t event, uint64_t address,
                               uint64_t value, uint64_t seen, int64_t number)
{
    uint32_t taken;

    asm volatile("atom.relaxed.gpu.max.u32 %0, [%1], %2;"
                 : "=r"(taken)
                 : "l"(latest), "r"(sequence)
                 : "memory");
    if (taken >= sequence)
        return;
    report->event = event;
    report->address = address;
    report->value = value;
    report->seen = seen;
    report->number = number;
    fill_caller(&report->caller, call);
    asm volatile("st.release.sys.u32 [%0], %1;" ::"l"(&report->sequence), "r"(sequence) : "memory");
}

/* The thread exits and does not trap, because under MPS a trap fails every process on the GPU. */
HALYARD_DEVICE void exit_if_aborted()
{
    if (load_relaxed((uint64_t)&halyard_state.control->abort, sizeof(uint32_t)))
        asm volatile("exit;");
}

/* True for one thread in each quarter of a millisecond. */
HALYARD_DEVICE bool is_first_in_tick(uint32_t *latest)
{
    enum { TICK_SHIFT = 18 };
    uint32_t tick, before;

    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(tick));
    tick >>= TICK_SHIFT;
    asm volatile("atom.relaxed.gpu.exch.b32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(latest), "r"(tick)
                 : "memory");
    return before != tick;
}

/*
 * One waiting thread reads the control block for all. Reads of one cache line of host memory are
 * serialized, so those of a waiting grid would queue up and delay every fence at system scope.
 */
HALYARD_DEVICE void respond_to_host(const char *call, uint64_t address, int cmp, uint64_t wanted,
                                    uint64_t seen)
{
    halyard_control_t *control = halyard_state.control;
    halyard_device_state_t *device_state = halyard_state.device_state;

    if (is_first_in_tick(&device_state->control_tick)) {
        if (load_relaxed((uint64_t)&control->abort, sizeof(uint32_t)))
            store_relaxed((uint64_t)&device_state->abort, 1, sizeof(uint32_t));
        else
            try_report(&control->wait, &device_state->wait_sequence,
                       (uint32_t)load_relaxed((uint64_t)&control->dump_request, sizeof(uint32_t)),
                       call, HALYARD_WAITING, address, wanted, seen, cmp);
    }
    if (load_relaxed((uint64_t)&device_state->abort, sizeof(uint32_t)))
        asm volatile("exit;");
}

HALYARD_COLD void report_wait(const char *call, uint64_t address, int cmp, uint64_t wanted,
                              uint64_t seen)
{
    respond_to_host(call, address, cmp, wanted, seen);
}

/* The host prints the report and ends the job. Until then the thread must not go on. */
HALYARD_DEVICE __attribute__((noreturn)) void fail_having_seen(const char *call,
                                                               halyard_event_t event,
                                                               uint64_t address, uint64_t value,
                                                               int64_t number, uint64_t seen)
{
    /* Before shmem_init or after shmem_finalize there is no host thread to report to. */
    if (!halyard_state.control)
        __trap();
    try_report(&halyard_state.control->fault, &halyard_state.device_state->fault_sequence, 1, call,
               event, address, value, seen, number);
    for (;;) {
        exit_if_aborted();
        __nanosleep(100000);
    }
}

HALYARD_COLD __attribute__((noreturn)) void fail(const char *call, halyard_event_t event,
                                                 uint64_t address, uint64_t value, int64_t number)
{
    fail_having_seen(call, event, address, value, number, 0);
}

} // namespace halyard

#endif
