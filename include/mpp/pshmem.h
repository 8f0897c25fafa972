/* Where pshmem.h used to be. */
#include "../pshmem.h"
#include "shmem.h"
