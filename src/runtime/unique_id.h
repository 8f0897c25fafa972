/* Starting from a unique ID, with no launcher. Both print why they fail, and return a public code.
 */
#ifndef HY_RUNTIME_UNIQUE_ID_H
#define HY_RUNTIME_UNIQUE_ID_H

#include <shmemx.h>

int hy_get_unique_id(const char *call, shmemx_unique_id_t *id);
int hy_init_unique_id(const char *call, const shmemx_unique_id_t *id, int pe, int npes);

#endif
