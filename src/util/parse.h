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

/* Accepts "90", "90s", "5 min", "2h" and the like. */
#define HY_SECONDS_FORMS "90, 90s, 5m or 2h"
bool hy_parse_seconds(const char *text, size_t *seconds);

/* Finds `text` among `choices`, which are separated by '|'. */
bool hy_parse_choice(const char *text, const char *choices, size_t *index);

#endif
