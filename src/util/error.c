#include "util/error.h"

#include "util/ending.h"
#include "util/system.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEAD_START_NS = 500000000 };

static int known_pe = -1;
static bool is_near_pe_0;

void hy_error_set_pe(int pe)
{
    known_pe = pe;
}

void hy_error_set_near_pe_0(bool is_near)
{
    is_near_pe_0 = is_near;
}

int hy_error_pe(void)
{
    const char *rank = getenv("PMIX_RANK");

    if (known_pe >= 0)
        return known_pe;
    return rank ? (int)strtol(rank, NULL, 10) : 0;
}

static void print(const char *call, const char *format, va_list arguments)
{
    char text[1024];

    vsnprintf(text, sizeof text, format, arguments);
    if (known_pe == HY_NO_PE)
        fprintf(stderr, "halyard: %s: %s\n", call, text);
    else
        fprintf(stderr, "halyard: PE %d: %s: %s\n", hy_error_pe(), call, text);
    fflush(stderr);
}

void hy_fatal(const char *call, const char *format, ...)
{
    va_list arguments;

    /* If many fail together, PE 0's host speaks first, and the others are ended meanwhile. */
    if (!is_near_pe_0 && hy_error_pe() != 0)
        hy_ending_await(HEAD_START_NS);
    hy_ending_claim();
    va_start(arguments, format);
    print(call, format, arguments);
    va_end(arguments);
    hy_ending_abort(EXIT_FAILURE);
}

void hy_error_await_cause(void)
{
    hy_ending_await(HEAD_START_NS);
}

void hy_warn(const char *call, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print(call, format, arguments);
    va_end(arguments);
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
