/* Halyard's own messages: a header and then records, each padded to 8 bytes. */
#ifndef HY_TRANSPORTS_UCX_WIRE_H
#define HY_TRANSPORTS_UCX_WIRE_H

#include "transport.h"

typedef enum {
    HY_NOTICE_NONE,
    HY_NOTICE_WANTS_RECEIPT,
    HY_NOTICE_FAREWELL,
    HY_NOTICE_JOB_ENDS,
    HY_NOTICE_ASKS_STILLNESS,
    HY_NOTICE_STILLNESS, /* In the status. */
    HY_NOTICE_COUNT
} hy_notice_t;

typedef struct {
    uint64_t token; /* The job's random number. */
    uint32_t sender;
    uint16_t notice, status;
    uint64_t number;  /* Counts the sender's messages to this PE. 0 is outside the count. */
    uint64_t receipt; /* The sender has carried out this PE's messages up to this number. */
} hy_header_t;

/* What follows each kind of record. Gets and fetches are answered in their order. */
typedef enum {
    HY_RECORD_PUT,     /* The data. */
    HY_RECORD_GET,     /* Nothing. */
    HY_RECORD_UPDATE,  /* The operand, in 8 bytes. */
    HY_RECORD_FETCH,   /* The operand and the comparand. */
    HY_RECORD_ANSWER,  /* The data. */
    HY_RECORD_ASK_KEY, /* Nothing. */
    HY_RECORD_KEY,     /* An hy_key_head_t, and UCX's key if there is one. */
    HY_RECORD_KINDS
} hy_record_kind_t;

typedef struct {
    uint16_t kind, atomic;
    uint32_t bytes;
    hy_sym_offset_t location;
} hy_record_t;

/* Of the range that starts at the record's place. */
typedef struct {
    uint64_t address, bytes;
} hy_key_head_t;

enum {
    HY_RECORD_MOST_BYTES = 32 * 1024,
    HY_MESSAGE_MOST_BYTES = HY_RECORD_MOST_BYTES + 256 /* Leaves room for a signal. */
};

HY_INLINE size_t hy_record_payload(const hy_record_t *record)
{
    switch (record->kind) {
    case HY_RECORD_GET:
    case HY_RECORD_ASK_KEY:
        return 0;
    case HY_RECORD_UPDATE:
        return sizeof(uint64_t);
    case HY_RECORD_FETCH:
        return 2 * sizeof(uint64_t);
    default:
        return record->bytes;
    }
}

HY_INLINE size_t hy_record_size(const hy_record_t *record)
{
    return sizeof *record + hy_round_up(hy_record_payload(record), sizeof(uint64_t));
}

/* Whether a message has a whole header with this token. */
bool hy_wire_read_header(const void *message, size_t bytes, uint64_t token, hy_header_t *header);

/* Checks all of a message against this PE's memory. Returns NULL, or what is wrong with it. */
const char *hy_wire_check(const char *message, size_t bytes, int npes);

#endif
