#include "count.h"

#include "util/parse.h"

int count_parse(const char *text)
{
    size_t count;

    return text && hy_parse_number(text, &count) && count <= MOST_PES ? (int)count : 0;
}
