/* Where shmemx.h used to be. */
#include "../shmemx.h"
#include "shmem.h"
