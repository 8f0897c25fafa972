#include "row.h"

#include <stdarg.h>
#include <stdio.h>

void print_row(const char *label, const char *format, ...)
{
    va_list arguments;

    printf("  %-12s", label);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}
