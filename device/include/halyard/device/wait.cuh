/* Waits and tests in kernels. */
#ifndef HALYARD_DEVICE_WAIT_CUH
#define HALYARD_DEVICE_WAIT_CUH

#include <halyard/device/queue.cuh>

namespace halyard
{

/* The GPU cannot address a word in host memory, so each poll is a get through the proxy. */
HALYARD_COLD uint64_t poll_by_proxy(const char *call, uint64_t address, int cmp, uint64_t wanted,
                                    halyard_element_t element)
{
#pragma unroll 1
    for (poll_counter wait;;) {
        const uint64_t seen =
            read_by_proxy(address, halyard_element_size(element), halyard_state.my_pe);

        if (halyard_compare(seen, cmp, wanted, element))
            return seen;
        wait.count_poll(call, address, cmp, wanted, seen, element);
    }
}

HALYARD_DEVICE uint64_t poll_local(bool is_addressable, uint64_t address, size_t size)
{
    return HALYARD_UNLIKELY(!is_addressable) ? read_by_proxy(address, size, halyard_state.my_pe)
                                             : poll_load(address, size);
}

template <class Group>
HALYARD_DEVICE uint64_t wait_until(const char *call, const void *word, int cmp, uint64_t value,
                                   halyard_element_t element)
{
    check_comparison(call, cmp);
    if (HALYARD_UNLIKELY(!check_local(call, HALYARD_BAD_WORD, word, halyard_element_size(element))))
        return poll_by_proxy(call, (uint64_t)word, cmp, value, element);
    return poll_until(call, (uint64_t)word, cmp, value, element);
}

template <class Group>
HALYARD_DEVICE int test(const char *call, const void *word, int cmp, uint64_t value,
                        halyard_element_t element)
{
    const size_t size = halyard_element_size(element);

    check_comparison(call, cmp);
    if (!halyard_compare(
            poll_local(check_local(call, HALYARD_BAD_WORD, word, size), (uint64_t)word, size), cmp,
            value, element))
        return 0;
    acquire_polled();
    return 1;
}

/* ---- Arrays ---- */

/* Returns whether the GPU can address the array. */
HALYARD_DEVICE bool check_array_wait(const char *call, const halyard_array_wait_t &array_wait)
{
    const size_t size = halyard_element_size(array_wait.element);

    check_comparison(call, array_wait.cmp);
    if (array_wait.count == 0)
        return true;
    check_local(call, HALYARD_BAD_WORD, array_wait.ivars, size);
    return check_local(call, HALYARD_BAD_RANGE, array_wait.ivars,
                       halyard_bytes(array_wait.count, size));
}

HALYARD_DEVICE bool is_included(const halyard_array_wait_t &array_wait, size_t index)
{
    return !array_wait.status || array_wait.status[index] == 0;
}

HALYARD_DEVICE bool matches(const char *call, const halyard_array_wait_t &array_wait,
                            bool is_addressable, size_t index, poll_counter &wait)
{
    const size_t size = halyard_element_size(array_wait.element);
    const uint64_t address = (uint64_t)array_wait.ivars + index * size;
    const uint64_t wanted = !array_wait.is_vector ? array_wait.value
                            : size == 2 ? static_cast<const uint16_t *>(array_wait.values)[index]
                            : size == 4 ? static_cast<const uint32_t *>(array_wait.values)[index]
                                        : static_cast<const uint64_t *>(array_wait.values)[index];
    const uint64_t seen = poll_local(is_addressable, address, size);

    if (halyard_compare(seen, array_wait.cmp, wanted, array_wait.element))
        return true;
    if (array_wait.waits)
        wait.count_poll(call, address, array_wait.cmp, wanted, seen, array_wait.element);
    return false;
}

/* The elements are divided among the group's threads, and each thread's result covers its own. */
template <class Group>
HALYARD_DEVICE int wait_array_all(const char *call, const halyard_array_wait_t *array_wait)
{
    const bool is_addressable = check_array_wait(call, *array_wait);
    poll_counter wait;

    compiler_fence();
#pragma unroll 1
    for (size_t index = Group::rank(); index < array_wait->count; index += Group::size())
        while (is_included(*array_wait, index) &&
               !matches(call, *array_wait, is_addressable, index, wait))
            if (!array_wait->waits)
                return 0;
    acquire_polled();
    return 1;
}

/* Polls the array cyclically from `index`, until it has `max_found` matches or has seen all. */
HALYARD_DEVICE size_t search(const char *call, const halyard_array_wait_t &array_wait, size_t index,
                             size_t max_found, size_t *indices)
{
    const bool is_addressable = check_array_wait(call, array_wait);
    poll_counter wait;
    bool includes_any = false;
    size_t found = 0;

    compiler_fence();
    do {
#pragma unroll 1
        for (size_t polled = 0; polled < array_wait.count && found < max_found; polled++) {
            if (is_included(array_wait, index)) {
                includes_any = true;
                if (matches(call, array_wait, is_addressable, index, wait))
                    indices[found++] = index;
            }
            index = index + 1 < array_wait.count ? index + 1 : 0;
        }
    } while (includes_any && found == 0 && array_wait.waits);
    acquire_polled();
    return found;
}

/* Starting at a hash of the time keeps one match from hiding the others for ever. */
template <class Group>
HALYARD_DEVICE size_t wait_array_any(const char *call, const halyard_array_wait_t *array_wait)
{
    const uint64_t fraction = (uint64_t)clock64() * 0x9e3779b97f4a7c15U;
    size_t index = SIZE_MAX;

    search(call, *array_wait, __umul64hi(fraction, array_wait->count), 1, &index);
    return index;
}

template <class Group>
HALYARD_DEVICE size_t wait_array_some(const char *call, const halyard_array_wait_t *array_wait,
                                      size_t *indices)
{
    return search(call, *array_wait, 0, array_wait->count, indices);
}

} // namespace halyard

#endif
