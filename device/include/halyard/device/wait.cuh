/* Waits and tests in kernels. */
#ifndef HALYARD_DEVICE_WAIT_CUH
#define HALYARD_DEVICE_WAIT_CUH

#include <halyard/device/proxy.cuh>

namespace halyard
{

/* A word in host memory can only be asked for. */
HALYARD_COLD uint64_t watch_by_proxy(const char *call, uint64_t address, int cmp, uint64_t wanted,
                                     halyard_element_t element)
{
#pragma unroll 1
    for (patience wait;;) {
        const uint64_t seen =
            read_by_proxy(address, halyard_element_size(element), halyard_state.my_pe);

        if (halyard_compare(seen, cmp, wanted, element))
            return seen;
        wait.looked(call, address, cmp, wanted, seen, element);
    }
}

HALYARD_DEVICE uint64_t look_at_own(bool is_addressable, uint64_t address, size_t size)
{
    return HALYARD_UNLIKELY(!is_addressable) ? read_by_proxy(address, size, halyard_state.my_pe)
                                             : look(address, size);
}

template <class Group>
HALYARD_DEVICE uint64_t wait_until(const char *call, const void *word, int cmp, uint64_t value,
                                   halyard_element_t element)
{
    check_comparison(call, cmp);
    if (HALYARD_UNLIKELY(!check_own(call, HALYARD_BAD_WORD, word, halyard_element_size(element))))
        return watch_by_proxy(call, (uint64_t)word, cmp, value, element);
    return poll_until(call, (uint64_t)word, cmp, value, element);
}

template <class Group>
HALYARD_DEVICE int test(const char *call, const void *word, int cmp, uint64_t value,
                        halyard_element_t element)
{
    const size_t size = halyard_element_size(element);

    check_comparison(call, cmp);
    if (!halyard_compare(
            look_at_own(check_own(call, HALYARD_BAD_WORD, word, size), (uint64_t)word, size), cmp,
            value, element))
        return 0;
    acquire_looks();
    return 1;
}

/* ---- Arrays ---- */

/* Returns whether the GPU can address the array. */
HALYARD_DEVICE bool check_watch(const char *call, const halyard_array_wait_t &array_wait)
{
    const size_t size = halyard_element_size(array_wait.element);

    check_comparison(call, array_wait.cmp);
    if (array_wait.count == 0)
        return true;
    check_own(call, HALYARD_BAD_WORD, array_wait.ivars, size);
    return check_own(call, HALYARD_BAD_RANGE, array_wait.ivars,
                     halyard_bytes(array_wait.count, size));
}

HALYARD_DEVICE bool is_watched(const halyard_array_wait_t &array_wait, size_t index)
{
    return !array_wait.status || array_wait.status[index] == 0;
}

HALYARD_DEVICE bool matches(const char *call, const halyard_array_wait_t &array_wait,
                            bool is_addressable, size_t index, patience &wait)
{
    const size_t size = halyard_element_size(array_wait.element);
    const uint64_t address = (uint64_t)array_wait.ivars + index * size;
    const uint64_t wanted = !array_wait.is_vector ? array_wait.value
                            : size == 2 ? static_cast<const uint16_t *>(array_wait.values)[index]
                            : size == 4 ? static_cast<const uint32_t *>(array_wait.values)[index]
                                        : static_cast<const uint64_t *>(array_wait.values)[index];
    const uint64_t seen = look_at_own(is_addressable, address, size);

    if (halyard_compare(seen, array_wait.cmp, wanted, array_wait.element))
        return true;
    if (array_wait.waits)
        wait.looked(call, address, array_wait.cmp, wanted, seen, array_wait.element);
    return false;
}

/* A group's threads share out the elements, and each answers for its own. */
template <class Group>
HALYARD_DEVICE int wait_array_all(const char *call, const halyard_array_wait_t *array_wait)
{
    const bool is_addressable = check_watch(call, *array_wait);
    patience wait;

    compiler_fence();
#pragma unroll 1
    for (size_t index = Group::rank(); index < array_wait->count; index += Group::size())
        while (is_watched(*array_wait, index) &&
               !matches(call, *array_wait, is_addressable, index, wait))
            if (!array_wait->waits)
                return 0;
    acquire_looks();
    return 1;
}

/* Looks round the array from `index`, until it has found `most` matches or has seen all. */
HALYARD_DEVICE size_t search(const char *call, const halyard_array_wait_t &array_wait, size_t index,
                             size_t most, size_t *indices)
{
    const bool is_addressable = check_watch(call, array_wait);
    patience wait;
    bool watches_any = false;
    size_t found = 0;

    compiler_fence();
    do {
#pragma unroll 1
        for (size_t looked = 0; looked < array_wait.count && found < most; looked++) {
            if (is_watched(array_wait, index)) {
                watches_any = true;
                if (matches(call, array_wait, is_addressable, index, wait))
                    indices[found++] = index;
            }
            index = index + 1 < array_wait.count ? index + 1 : 0;
        }
    } while (watches_any && found == 0 && array_wait.waits);
    acquire_looks();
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
