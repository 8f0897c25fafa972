#include "gpu/caller.h"

#include <stdio.h>

void hy_name_caller(const halyard_caller_t *caller, char text[HY_CALLER_BYTES])
{
    if (caller->host_call)
        snprintf(text, HY_CALLER_BYTES, "%s", caller->host_call);
    else
        snprintf(text, HY_CALLER_BYTES, "%.*s, block (%u,%u,%u), thread (%u,%u,%u)",
                 (int)sizeof caller->call - 1, caller->call, caller->block[0], caller->block[1],
                 caller->block[2], caller->thread[0], caller->thread[1], caller->thread[2]);
}
