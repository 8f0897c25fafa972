/* Waits and tests in kernels. */
#ifndef HALYARD_DEVICE_WAIT_CUH
#define HALYARD_DEVICE_WAIT_CUH

#include <halyard/device/check.cuh>

namespace halyard
{

/* Every wait in device code calls `looked` after each look, best before it needs what was seen. */
struct patience {
    /* A look at the host crosses PCIe. This many looks take about a millisecond. */
    enum { LOOKS_BETWEEN_REPORTS = 4096 };

    unsigned looks = 0;

    HALYARD_METHOD void looked(const char *call, uint64_t address, int cmp, uint64_t wanted,
                               uint64_t seen)
    {
        if (HALYARD_UNLIKELY(++looks % LOOKS_BETWEEN_REPORTS == 0))
            report_wait(call, address, cmp, wanted, seen);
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
        wait.looked(call, address, cmp, wanted, seen);
    } while (!halyard_compare(seen, cmp, wanted, element));
    acquire_looks();
    return seen;
}

template <class Group>
HALYARD_DEVICE uint64_t wait_until(const char *call, const void *word, int cmp, uint64_t value,
                                   halyard_element_t element)
{
    check_comparison(call, cmp);
    check_own(call, HALYARD_BAD_WORD, word, halyard_element_size(element));
    return poll_until(call, (uint64_t)word, cmp, value, element);
}

template <class Group>
HALYARD_DEVICE int test(const char *call, const void *word, int cmp, uint64_t value,
                        halyard_element_t element)
{
    check_comparison(call, cmp);
    check_own(call, HALYARD_BAD_WORD, word, halyard_element_size(element));
    if (!halyard_compare(look((uint64_t)word, halyard_element_size(element)), cmp, value, element))
        return 0;
    acquire_looks();
    return 1;
}

/* ---- Arrays ---- */

HALYARD_DEVICE void check_watch(const char *call, const halyard_watch_t &watch)
{
    const size_t size = halyard_element_size(watch.element);

    check_comparison(call, watch.cmp);
    if (watch.count == 0)
        return;
    check_own(call, HALYARD_BAD_WORD, watch.ivars, size);
    check_own(call, HALYARD_BAD_RANGE, watch.ivars, halyard_bytes(watch.count, size));
}

HALYARD_DEVICE bool is_watched(const halyard_watch_t &watch, size_t index)
{
    return !watch.status || watch.status[index] == 0;
}

HALYARD_DEVICE bool matches(const char *call, const halyard_watch_t &watch, size_t index,
                            patience &wait)
{
    const size_t size = halyard_element_size(watch.element);
    const uint64_t address = (uint64_t)watch.ivars + index * size;
    const uint64_t wanted = !watch.is_vector ? watch.value
                            : size == 2      ? static_cast<const uint16_t *>(watch.values)[index]
                            : size == 4      ? static_cast<const uint32_t *>(watch.values)[index]
                                             : static_cast<const uint64_t *>(watch.values)[index];
    const uint64_t seen = look(address, size);

    if (halyard_compare(seen, watch.cmp, wanted, watch.element))
        return true;
    if (watch.waits)
        wait.looked(call, address, watch.cmp, wanted, seen);
    return false;
}

/* A group's threads share out the elements, and each answers for its own. */
template <class Group>
HALYARD_DEVICE int watch_all(const char *call, const halyard_watch_t *watch)
{
    patience wait;

    check_watch(call, *watch);
    compiler_fence();
#pragma unroll 1
    for (size_t index = Group::rank(); index < watch->count; index += Group::size())
        while (is_watched(*watch, index) && !matches(call, *watch, index, wait))
            if (!watch->waits)
                return 0;
    acquire_looks();
    return 1;
}

/* Looks round the array from `index`, until it has found `most` matches or has seen all. */
HALYARD_DEVICE size_t search(const char *call, const halyard_watch_t &watch, size_t index,
                             size_t most, size_t *indices)
{
    patience wait;
    bool watches_any = false;
    size_t found = 0;

    check_watch(call, watch);
    compiler_fence();
    do {
#pragma unroll 1
        for (size_t looked = 0; looked < watch.count && found < most; looked++) {
            if (is_watched(watch, index)) {
                watches_any = true;
                if (matches(call, watch, index, wait))
                    indices[found++] = index;
            }
            index = index + 1 < watch.count ? index + 1 : 0;
        }
    } while (watches_any && found == 0 && watch.waits);
    acquire_looks();
    return found;
}

/* Starting at a hash of the time keeps one match from hiding the others for ever. */
template <class Group>
HALYARD_DEVICE size_t watch_any(const char *call, const halyard_watch_t *watch)
{
    const uint64_t fraction = (uint64_t)clock64() * 0x9e3779b97f4a7c15U;
    size_t index = SIZE_MAX;

    search(call, *watch, __umul64hi(fraction, watch->count), 1, &index);
    return index;
}

template <class Group>
HALYARD_DEVICE size_t watch_some(const char *call, const halyard_watch_t *watch, size_t *indices)
{
    return search(call, *watch, 0, watch->count, indices);
}

} // namespace halyard

#endif
