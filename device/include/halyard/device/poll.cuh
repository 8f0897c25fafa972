/* The one wait loop of device code. */
#ifndef HALYARD_DEVICE_POLL_CUH
#define HALYARD_DEVICE_POLL_CUH

#include <halyard/device/report.cuh>

namespace halyard
{

/* Every wait for the program calls `looked` after each look, best before it needs what was seen. */
struct patience {
    /* This many looks take about half a millisecond. */
    enum { LOOKS_BETWEEN_REPORTS = 2048 };

    unsigned looks = 0;

    HALYARD_METHOD void looked(const char *call, uint64_t address, int cmp, uint64_t wanted,
                               uint64_t seen, halyard_element_t element = sizeof(uint64_t))
    {
        if (HALYARD_UNLIKELY(++looks % LOOKS_BETWEEN_REPORTS == 0))
            report_wait(call, address, cmp | (int)element << HALYARD_ELEMENT_SHIFT, wanted, seen);
    }
};

/* Returns the value that matched. */
HALYARD_DEVICE uint64_t poll_until(const char *call, uint64_t address, int cmp, uint64_t wanted,
                                   halyard_element_t element)
{
    patience wait;
    uint64_t seen;

#pragma unroll 1
    do {
        seen = look(address, halyard_element_size(element));
        wait.looked(call, address, cmp, wanted, seen, element);
    } while (!halyard_compare(seen, cmp, wanted, element));
    acquire_looks();
    return seen;
}

} // namespace halyard

#endif
