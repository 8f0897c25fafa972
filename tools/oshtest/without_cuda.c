#include "callers.h"

int list_gpu_callers(caller_t *callers)
{
    (void)callers;
    return 0;
}
