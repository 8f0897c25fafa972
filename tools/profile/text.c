#include "text.h"

#include <stdarg.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { MOST_COMMAND_BYTES = 1024 };

static int own_pe = -1;

/* `units` are `step` apart, and end with NULL. */
static hy_amount_t scaled(uint64_t number, double step, const char *const *units)
{
    double value = (double)number;
    hy_amount_t amount;

    for (; value >= step && units[1]; units++)
        value /= step;

    const bool is_whole = value == (double)(uint64_t)value;
    snprintf(amount.text, sizeof amount.text, "%.*f %s",
             is_whole || value >= 100 ? 0
             : value >= 10            ? 1
                                      : 2,
             value, *units);
    return amount;
}

hy_amount_t hy_as_bytes(uint64_t bytes)
{
    return scaled(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
}

hy_amount_t hy_as_time(uint64_t nanoseconds)
{
    return scaled(nanoseconds, 1000, (const char *[]){"ns", "us", "ms", "s", NULL});
}

double hy_percent(uint64_t part, uint64_t whole)
{
    return whole > 0 ? 100 * (double)part / (double)whole : 0;
}

static size_t read_command(char *command, size_t capacity)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    const size_t length = file ? fread(command, 1, capacity, file) : 0;

    if (file)
        (void)fclose(file);
    return length;
}

/* Bytes that are no printable character become question marks, which keeps the files UTF-8. */
void hy_write_command(FILE *out, const char *special, void (*escape)(FILE *out, char c))
{
    char command[MOST_COMMAND_BYTES];
    const size_t length = read_command(command, sizeof command);

    for (size_t at = 0, step; at + 1 < length; at += step) {
        wchar_t character;

        step = mbrtowc(&character, command + at, length - at, &(mbstate_t){0});
        if (step == 0 || step > length - at || !iswprint((wint_t)character)) {
            fputc(step == 0 ? ' ' : '?', out);
            step = 1;
        } else if (strchr(special, command[at])) {
            escape(out, command[at]);
        } else {
            fwrite(command + at, 1, step, out);
        }
    }
    if (length == sizeof command)
        fputs("...", out);
}

void hy_profiler_set_pe(int pe)
{
    own_pe = pe;
}

void hy_profiler_warn(const char *format, ...)
{
    char text[2048], who[24] = "";
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (own_pe >= 0)
        snprintf(who, sizeof who, "PE %d: ", own_pe);
    fprintf(stderr, "halyard: %s--profile: %s\n", who, text);
}
