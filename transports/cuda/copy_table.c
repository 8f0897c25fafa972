#include "cuda/copy_table.h"

#include "util/parse.h"

#include <stdlib.h>
#include <string.h>

/*
 * The built-in tables come from several runs of bench/copy_sweep, on the machine of
 * docs/performance.md.
 */
static const struct {
    const char *setting, *built_in;
} sources[] = {
    [HY_TO_GPU] = {"HALYARD_COPY_TO_GPU",
                   "32K:2K:64:0,128K:4K:64:7,512K:16K:64:7,8M:32K:128:7,1G:64K:64:7"},
    [HY_FROM_GPU] = {"HALYARD_COPY_FROM_GPU",
                     "32K:4K:64:0,128K:8K:64:7,512K:16K:64:11,8M:32K:128:11,1G:256K:64:5"},
};

static hy_copy_table_t tables[HY_COUNT(sources)];

/* `text` has `length` characters, which are followed by a comma or the end of the string. */
static bool parse_fields(const char *text, size_t length, hy_copy_row_t *row)
{
    static bool (*const parsers[])(const char *, size_t *) = {hy_parse_size, hy_parse_size,
                                                              hy_parse_number, hy_parse_number};
    size_t *const fields[] = {&row->up_to, &row->buffer, &row->count, &row->workers};
    char line[96], *rest = line;

    if (length >= sizeof line)
        return false;
    *(char *)mempcpy(line, text, length) = '\0';
    for (size_t i = 0; i < HY_COUNT(fields); i++)
        if (!rest || !parsers[i](strsep(&rest, ":"), fields[i]))
            return false;
    return !rest;
}

static bool add_row(const char *text, size_t length, hy_copy_table_t *table, hy_reason_t *why)
{
    const size_t number = table->nrows + 1;
    hy_copy_row_t row;

    if (number > HY_MOST_ROWS)
        return hy_fail(why, "it has too many rows; give at most %d", HY_MOST_ROWS);
    if (!parse_fields(text, length, &row))
        return hy_fail(why,
                       "row %zu is not UP_TO:BUFFER:COUNT:THREADS; write rows as in "
                       "64K:4K:16:0,1G:256K:64:7",
                       number);
    if (number > 1 && row.up_to <= table->rows[number - 2].up_to)
        return hy_fail(why, "row %zu is for no larger copies than the one before; sort them",
                       number);
    if (row.buffer == 0 || row.buffer % HY_BUFFER_ALIGNMENT != 0)
        return hy_fail(why, "row %zu has buffers of %zu bytes; give a positive multiple of %d",
                       number, row.buffer, HY_BUFFER_ALIGNMENT);
    if (row.count == 0 || row.count > HY_MOST_BUFFERS)
        return hy_fail(why, "row %zu has %zu buffers; give 1 to %d", number, row.count,
                       HY_MOST_BUFFERS);
    if (row.workers > HY_MOST_COPY_WORKERS)
        return hy_fail(why, "row %zu has %zu threads; give 0 to %d", number, row.workers,
                       HY_MOST_COPY_WORKERS);
    table->rows[table->nrows++] = row;
    return true;
}

bool hy_copy_table_parse(const char *text, hy_copy_table_t *table, hy_reason_t *why)
{
    table->nrows = 0;
    do {
        const size_t length = strcspn(text, ",");

        if (!add_row(text, length, table, why))
            return false;
        text += length + (text[length] == ',');
    } while (!hy_is_blank(text));
    return true;
}

bool hy_copy_tables_read(hy_reason_t *why)
{
    for (size_t i = 0; i < HY_COUNT(sources); i++) {
        const char *text = getenv(sources[i].setting);
        hy_reason_t cause;

        if (!text || hy_is_blank(text))
            text = sources[i].built_in;
        if (!hy_copy_table_parse(text, &tables[i], &cause))
            return hy_fail(why, "%s=\"%.150s\": %s", sources[i].setting, text, cause.text);
    }
    return true;
}

hy_copy_row_t hy_copy_row(hy_direction_t direction, size_t bytes)
{
    const hy_copy_table_t *table = &tables[direction];
    const hy_copy_row_t *row = table->rows;

    while (bytes > row->up_to && row < &table->rows[table->nrows - 1])
        row++;
    return *row;
}
