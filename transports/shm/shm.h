/* Both transports within this node. */
#ifndef HY_TRANSPORTS_SHM_SHM_H
#define HY_TRANSPORTS_SHM_SHM_H

#include "shm/mapped.h"
#include "shm/rpc.h"

#endif
