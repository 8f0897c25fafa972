/* The one wait loop of device code. */
#ifndef HALYARD_DEVICE_POLL_CUH
#define HALYARD_DEVICE_POLL_CUH

#include <halyard/device/report.cuh>

namespace halyard
{

/*
 * Every wait that depends on the program calls count_poll after each poll, so that it can report a
 * long wait and notice an abort. The call is cheapest before the loaded value is needed.
 */
struct poll_counter {
    /* This many polls take about half a millisecond. */
    enum { POLLS_BETWEEN_REPORTS = 2048 };

    unsigned polls = 0;

    HALYARD_METHOD void count_poll(const char *call, uint64_t address, int cmp, uint64_t wanted,
                                   uint64_t seen, halyard_element_t element = sizeof(uint64_t))
    {
        if (HALYARD_UNLIKELY(++polls % POLLS_BETWEEN_REPORTS == 0))
            report_wait(call, address, cmp | (int)element << HALYARD_ELEMENT_SHIFT, wanted, seen);
    }
};

/* Returns the value that matched. */
HALYARD_DEVICE uint64_t poll_until(const char *call, uint64_t address, int cmp, uint64_t wanted,
                                   halyard_element_t element)
{
    poll_counter wait;
    uint64_t seen;

#pragma unroll 1
    do {
        seen = poll_load(address, halyard_element_size(element));
        wait.count_poll(call, address, cmp, wanted, seen, element);
    } while (!halyard_compare(seen, cmp, wanted, element));
    acquire_polled();
    return seen;
}

} // namespace halyard

#endif
