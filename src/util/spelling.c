#include "util/spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_KNOWN = 63 };

size_t hy_spelling_distance(const char *typed, size_t typed_length, const char *known)
{
    const size_t length = strnlen(known, LONGEST_KNOWN);
    size_t row[LONGEST_KNOWN + 1];

    for (size_t column = 0; column <= length; column++)
        row[column] = column;
    for (size_t i = 0; i < typed_length; i++) {
        size_t diagonal = row[0]++;

        for (size_t column = 1; column <= length; column++) {
            const size_t changed = diagonal + (toupper((unsigned char)typed[i]) !=
                                               toupper((unsigned char)known[column - 1]));

            diagonal = row[column];
            row[column] = hy_min(changed, 1 + hy_min(row[column], row[column - 1]));
        }
    }
    return row[length];
}
