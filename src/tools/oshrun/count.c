#include "count.h"

#include "util/parse.h"

#include <stdlib.h>
#include <string.h>

int count_parse(const char *text)
{
    char *end;
    const long count = text ? strtol(text, &end, 10) : 0;

    return count < 1 || count > MOST_PES || end[strspn(end, HY_BLANKS)] ? 0 : (int)count;
}
