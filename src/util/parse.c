#include "util/parse.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LARGEST_SIZE ((size_t)1 << 60)

bool hy_is_blank(const char *text)
{
    return !text[strspn(text, HY_BLANKS)];
}

static bool is_word(const char *text, const char *word, size_t length)
{
    return strncasecmp(text, word, length) == 0 && hy_is_blank(text + length);
}

bool hy_parse_size(const char *text, size_t *bytes)
{
    static const char units[] = "kKmMgGtT";
    char *end;

    text += strspn(text, HY_BLANKS);
    if (strspn(text, "0123456789.") == 0 || strncasecmp(text, "0x", 2) == 0)
        return false;

    /* The decimal point must not depend on the program's locale. */
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    long double value = strtold_l(text, &end, plain);
    freelocale(plain);
    if (end == text)
        return false;

    end += strspn(end, HY_BLANKS);
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (unit) /* The standard ignores whatever follows the letter. */
        value *= (long double)(HY_KIB << (10 * ((unit - units) / 2)));
    else if (*end && !is_word(end, "b", 1) && !is_word(end, "bytes", 5))
        return false;
    if (value > (long double)LARGEST_SIZE)
        return false;
    *bytes = (size_t)value + ((long double)(size_t)value < value);
    return true;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *after_number(const char *text, size_t *number)
{
    text += strspn(text, HY_BLANKS);

    const size_t digits = strspn(text, "0123456789");
    *number = strtoul(text, NULL, 10);
    return digits > 0 && digits <= 9 ? text + digits : NULL;
}

bool hy_parse_number(const char *text, size_t *number)
{
    const char *rest = after_number(text, number);

    return rest && hy_is_blank(rest);
}

bool hy_parse_seconds(const char *text, size_t *seconds)
{
    static const size_t factors[] = {1, 1, 60, 60, 3600};
    const char *unit = after_number(text, seconds);
    size_t index = 0;

    if (!unit || (!hy_is_blank(unit) && !hy_parse_choice(unit, "s|sec|m|min|h", &index)))
        return false;
    *seconds = hy_min(*seconds * factors[index], UINT32_MAX);
    return true;
}

bool hy_parse_choice(const char *text, const char *choices, size_t *index)
{
    text += strspn(text, HY_BLANKS);
    for (*index = 0; *choices; ++*index) {
        const size_t length = strcspn(choices, "|");

        if (is_word(text, choices, length))
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}
