/* Values as people type them, in settings and options. Case and outer blanks do not matter. */
#ifndef HY_UTIL_PARSE_H
#define HY_UTIL_PARSE_H

#include "util/base.h"

#define HY_BLANKS " \t\r\n"

bool hy_is_blank(const char *text);

/* Accepts "512", "512m", "1.5G", "2 GiB" and the like. */
bool hy_parse_size(const char *text, size_t *bytes);

/* Accepts up to nine digits. */
bool hy_parse_number(const char *text, size_t *number);

/* Finds `text` among `choices`, which are separated by '|'. */
bool hy_parse_choice(const char *text, const char *choices, size_t *index);

#endif
