/* The edit distance between names, for suggesting the setting that a user meant. */
#ifndef HY_UTIL_SPELLING_H
#define HY_UTIL_SPELLING_H

#include "util/base.h"

/* The letters to add, drop or change to make `typed` into `known`, whatever their case. */
size_t hy_spelling_distance(const char *typed, size_t typed_length, const char *known);

#endif
