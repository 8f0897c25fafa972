#include "ucx/wire.h"

#include "serve.h"

#include <string.h>

bool hy_wire_read_header(const void *message, size_t bytes, uint64_t token, hy_am_header_t *header)
{
    if (bytes < sizeof *header)
        return false;
    memcpy(header, message, sizeof *header);
    return header->token == token;
}

static const char *check_range(hy_sym_offset_t location, size_t bytes)
{
    /* A PE reads constants from its own copy and never writes them, so no entry names them. */
    if (location.region == HY_REGION_CONSTANT || location.region >= HY_REGION_COUNT)
        return "names no kind of symmetric memory";
    if (!hy_region_holds(&hy_regions[location.region], location.offset, bytes))
        return "reaches beyond this PE's symmetric memory";
    return NULL;
}

static const char *check_atomic(const hy_am_entry_t *entry)
{
    const bool has_to_fetch =
        entry->atomic == HALYARD_ATOMIC_FETCH || entry->atomic == HALYARD_ATOMIC_COMPARE_SWAP;

    if (entry->atomic > HALYARD_ATOMIC_XOR || (has_to_fetch && entry->kind != HY_AM_FETCHING_AMO))
        return "has an unknown atomic";
    if ((entry->bytes != sizeof(uint32_t) && entry->bytes != sizeof(uint64_t)) ||
        entry->location.offset % entry->bytes != 0)
        return "has an atomic on no aligned word";
    return check_range(entry->location, entry->bytes);
}

static const char *check_entry(const hy_am_entry_t *entry)
{
    if (entry->bytes == 0 ||
        entry->bytes > (hy_am_entry_is_tagged(entry) ? (size_t)HY_SERVER_BUFFER_BYTES
                                                     : (size_t)HY_AM_ENTRY_MOST_BYTES))
        return "has an entry of an impossible length";
    switch (entry->kind) {
    case HY_AM_PUT:
    case HY_AM_GET:
    case HY_AM_RKEY_REQUEST:
    case HY_AM_TAGGED_PUT:
    case HY_AM_TAGGED_GET:
        return check_range(entry->location, entry->bytes);
    case HY_AM_AMO:
    case HY_AM_FETCHING_AMO:
        return check_atomic(entry);
    case HY_AM_RKEY:
        return entry->bytes < sizeof(hy_rkey_range_t) ? "has an rkey that is cut short"
                                                      : check_range(entry->location, 1);
    case HY_AM_RESPONSE:
    case HY_AM_GPU_FLUSH:
        return NULL;
    default:
        return "has an unknown kind of entry";
    }
}

const char *hy_wire_check(const char *message, size_t bytes, int npes)
{
    hy_am_header_t header;
    hy_am_entry_t entry;

    memcpy(&header, message, sizeof header);
    if (header.sender >= (uint32_t)npes || header.control >= HY_AM_CONTROL_COUNT ||
        bytes > HY_AM_MOST_BYTES || (header.number == 0 && bytes != sizeof header))
        return "has a malformed header";
    for (size_t at = sizeof header; at < bytes; at += hy_am_entry_size(&entry)) {
        if (bytes - at < sizeof entry)
            return "is cut short";
        memcpy(&entry, message + at, sizeof entry);

        const char *fault = check_entry(&entry);
        if (fault || hy_am_entry_size(&entry) > bytes - at)
            return fault ? fault : "is cut short";
        if (hy_am_entry_is_tagged(&entry) && bytes != sizeof header + sizeof entry)
            return "has other entries beside one with tagged data";
    }
    return NULL;
}
