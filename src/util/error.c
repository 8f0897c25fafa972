#include "util/error.h"

#include "util/system.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

static int known_pe = -1;
static hy_fatal_handler_t *fatal_handler;

void hy_error_set_pe(int pe)
{
    known_pe = pe;
}

void hy_error_set_fatal_handler(hy_fatal_handler_t *handler)
{
    fatal_handler = handler;
}

int hy_error_pe(void)
{
    const char *rank = getenv("PMIX_RANK");

    if (known_pe >= 0)
        return known_pe;
    return rank ? (int)strtol(rank, NULL, 10) : 0;
}

static void print(const char *call, const char *text)
{
    if (known_pe == HY_NO_PE)
        fprintf(stderr, "halyard: %s: %s\n", call, text);
    else
        fprintf(stderr, "halyard: PE %d: %s: %s\n", hy_error_pe(), call, text);
    fflush(stderr);
}

void hy_fatal(const char *call, const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (fatal_handler)
        fatal_handler(call, text);
    print(call, text);
    exit(EXIT_FAILURE);
}

void hy_warn(const char *call, const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print(call, text);
}

bool hy_fail(hy_reason_t *reason, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    return false;
}

static const char *remedy(int error)
{
    switch (error) {
    case EMFILE:
    case ENFILE:
        return "; raise the limit on open files (ulimit -n)";
    case ENOMEM:
        return "; free memory, or raise the limit on it (ulimit -v)";
    default:
        return "";
    }
}

long hy_check_system(const char *call, const char *action, long result)
{
    if (result < 0)
        hy_fatal(call, "cannot %s: %s%s", action, strerror(errno), remedy(errno));
    return result;
}

void hy_check_descriptors(const char *call, const char *library, int count)
{
    if (!hy_has_descriptors(count))
        hy_fatal(call, "fewer descriptors are left than the %d that %s needs to start%s", count,
                 library, remedy(EMFILE));
}

void *hy_allocate(const char *call, size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        hy_fatal(call, "cannot allocate %zu records of %zu bytes%s", count, size, remedy(ENOMEM));
    return memory;
}
