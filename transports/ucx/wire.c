#include "ucx/wire.h"

#include <string.h>

bool hy_wire_read_header(const void *message, size_t bytes, uint64_t token, hy_header_t *header)
{
    if (bytes < sizeof *header)
        return false;
    memcpy(header, message, sizeof *header);
    return header->token == token;
}

static const char *check_range(hy_sym_offset_t location, size_t bytes)
{
    /* Constants are read at home, and never written. */
    if (location.segment >= HY_SEGMENT_CONSTANT)
        return "names no kind of symmetric memory";
    if (!hy_segment_holds(&hy_segments[location.segment], location.offset, bytes))
        return "reaches beyond this PE's symmetric memory";
    return NULL;
}

static const char *check_atomic(const hy_record_t *record)
{
    const bool has_to_fetch =
        record->atomic == HALYARD_ATOMIC_FETCH || record->atomic == HALYARD_ATOMIC_COMPARE_SWAP;

    if (record->atomic > HALYARD_ATOMIC_XOR || (has_to_fetch && record->kind != HY_RECORD_FETCH))
        return "has an unknown atomic";
    if ((record->bytes != sizeof(uint32_t) && record->bytes != sizeof(uint64_t)) ||
        record->location.offset % record->bytes != 0)
        return "has an atomic on no aligned word";
    return check_range(record->location, record->bytes);
}

static const char *check_record(const hy_record_t *record)
{
    if (record->bytes == 0 || record->bytes > HY_RECORD_MOST_BYTES)
        return "has a record of an impossible length";
    switch (record->kind) {
    case HY_RECORD_PUT:
    case HY_RECORD_GET:
    case HY_RECORD_ASK_KEY:
        return check_range(record->location, record->bytes);
    case HY_RECORD_UPDATE:
    case HY_RECORD_FETCH:
        return check_atomic(record);
    case HY_RECORD_KEY:
        return record->bytes < sizeof(hy_key_head_t) ? "has a key that is cut short"
                                                     : check_range(record->location, 1);
    case HY_RECORD_ANSWER:
        return NULL;
    default:
        return "has an unknown kind of record";
    }
}

const char *hy_wire_check(const char *message, size_t bytes, int npes)
{
    hy_header_t header;
    hy_record_t record;

    memcpy(&header, message, sizeof header);
    if (header.sender >= (uint32_t)npes || header.notice >= HY_NOTICE_COUNT ||
        bytes > HY_MESSAGE_MOST_BYTES || (header.number == 0 && bytes != sizeof header))
        return "has a malformed header";
    for (size_t at = sizeof header; at < bytes; at += hy_record_size(&record)) {
        if (bytes - at < sizeof record)
            return "is cut short";
        memcpy(&record, message + at, sizeof record);

        const char *fault = check_record(&record);
        if (fault || hy_record_size(&record) > bytes - at)
            return fault ? fault : "is cut short";
    }
    return NULL;
}
