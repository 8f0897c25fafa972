/* The waits that a stream can do by itself, and which comparisons they stand for. */
#ifndef HY_DEVICE_STREAM_FORM_H
#define HY_DEVICE_STREAM_FORM_H

#include <halyard/operations.h>

typedef enum {
    HY_NO_STREAM_FORM,
    HY_UNTIL_EQUAL,
    HY_UNTIL_ANY_BIT, /* The word and the value have one in common. */
    HY_UNTIL_REACHED  /* Their difference, taken as signed, is not negative. */
} hy_until_t;

typedef struct {
    hy_until_t until;
    uint64_t value;
} hy_stream_form_t;

hy_stream_form_t hy_stream_form(int cmp, uint64_t value, halyard_element_t element);

#endif
