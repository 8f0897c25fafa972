/* Beside shmemx.h, for programs that look for both here. */
#include "../pshmemx.h"
#include "pshmem.h"
#include "shmemx.h"
