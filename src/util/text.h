/* A string that is written through a stream. */
#ifndef HY_UTIL_TEXT_H
#define HY_UTIL_TEXT_H

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *string;
    size_t length;
} hy_text_t;

/* Closing returns the string, which the caller frees. */
void hy_text_open(const char *call, hy_text_t *text);
char *hy_text_close(const char *call, hy_text_t *text);

#endif
