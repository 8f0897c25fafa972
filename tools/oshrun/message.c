#include "message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print(const char *format, va_list arguments)
{
    char text[2048];

    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "halyard: %s: %s\n", program_invocation_short_name, text);
}

void print_message(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void die(int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
    exit(status);
}

int must(const char *action, long result)
{
    const bool ran_out = errno == EMFILE || errno == EAGAIN || errno == ENOMEM;

    if (result < 0)
        die(EXIT_FAILURE, "cannot %s: %s%s", action, strerror(errno),
            ran_out ? "; start fewer PEs, or raise the limits that ulimit -a shows" : "");
    return (int)result;
}

void *must_have(const char *action, void *result)
{
    must(action, result ? 0 : -1);
    return result;
}

char *formatted(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    must("allocate memory", vasprintf(&text, format, arguments));
    va_end(arguments);
    return text;
}
