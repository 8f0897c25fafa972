/* A growing list of words, such as a command. */
#ifndef HY_TOOLS_OSHRUN_WORDS_H
#define HY_TOOLS_OSHRUN_WORDS_H

#include "util/base.h"

/* All zeros is an empty list. Once it has a word, a NULL follows the last. */
typedef struct {
    char **at;
    size_t count;
} words_t;

void words_add(words_t *words, const char *format, ...) HY_PRINTF(2);
void words_add_all(words_t *words, const words_t *more);
void words_free(words_t *words);

/* These return a string for the caller to free. A shell reads the quoted one as the same words. */
char *words_joined(const words_t *words, const char *separator);
char *words_quoted(const words_t *words);

#endif
