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
HALYARD_DEVICE bool check_watch(const char *call, const halyard_watch_t &watch)
{
    const size_t size = halyard_element_size(watch.element);

    check_comparison(call, watch.cmp);
    if (watch.count == 0)
        return true;
    check_own(call, HALYARD_BAD_WORD, watch.ivars, size);
    return check_own(call, HALYARD_BAD_RANGE, watch.ivars, halyard_bytes(watch.count, size));
}

HALYARD_DEVICE bool is_watched(const halyard_watch_t &watch, size_t index)
{
    return !watch.status || watch.status[index] == 0;
}

HALYARD_DEVICE bool matches(const char *call, const halyard_watch_t &watch, bool is_addressable,
                            size_t index, patience &wait)
{
    const size_t size = halyard_element_size(watch.element);
    const uint64_t address = (uint64_t)watch.ivars + index * size;
    const uint64_t wanted = !watch.is_vector ? watch.value
                            : size == 2      ? static_cast<const uint16_t *>(watch.values)[index]
                            : size == 4      ? static_cast<const uint32_t *>(watch.values)[index]
                                             : static_cast<const uint64_t *>(watch.values)[index];
    const uint64_t seen = look_at_own(is_addressable, address, size);

    if (halyard_compare(seen, watch.cmp, wanted, watch.element))
        return true;
    if (watch.waits)
        wait.looked(call, address, watch.cmp, wanted, seen, watch.element);
    return false;
}

/* A group's threads share out the elements, and each answers for its own. */
template <class Group>
HALYARD_DEVICE int watch_all(const char *call, const halyard_watch_t *watch)
{
    const bool is_addressable = check_watch(call, *watch);
    patience wait;

    compiler_fence();
#pragma unroll 1
    for (size_t index = Group::rank(); index < watch->count; index += Group::size())
        while (is_watched(*watch, index) && !matches(call, *watch, is_addressable, index, wait))
            if (!watch->waits)
                return 0;
    acquire_looks();
    return 1;
}

/* Looks round the array from `index`, until it has found `most` matches or has seen all. */
HALYARD_DEVICE size_t search(const char *call, const halyard_watch_t &watch, size_t index,
                             size_t most, size_t *indices)
{
    const bool is_addressable = check_watch(call, watch);
    patience wait;
    bool watches_any = false;
    size_t found = 0;

    compiler_fence();
    do {
#pragma unroll 1
        for (size_t looked = 0; looked < watch.count && found < most; looked++) {
            if (is_watched(watch, index)) {
                watches_any = true;
                if (matches(call, watch, is_addressable, index, wait))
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
