#include "runtime/unique_id.h"

#include "boot/id_client.h"
#include "boot/id_server.h"
#include "rma/check.h"
#include "runtime/lifecycle.h"
#include "util/parse.h"

#include <stdlib.h>

static int refuse(const char *call, int code, const hy_reason_t *why)
{
    hy_warn(call, "%s", why->text);
    return code;
}

int hy_get_unique_id(const char *call, shmemx_unique_id_t *id)
{
    const char *interface = getenv("HALYARD_ID_INTERFACE");
    hy_reason_t why;

    if (!hy_try_local("id", id, &why) || (!hy_is_initialized() && !hy_settings_read(&why)))
        return refuse(call, SHMEMX_ERROR_ARGUMENT, &why);
    if (interface && (hy_is_blank(interface) || hy_parse_choice(interface, "all", &(size_t){0})))
        interface = NULL;
    if (!hy_id_server_start(call, id, interface, hy_settings.network_timeout, &why))
        return refuse(call, SHMEMX_ERROR_FAILED, &why);
    return 0;
}

int hy_init_unique_id(const char *call, const shmemx_unique_id_t *id, int pe, int npes)
{
    hy_id_client_t client = {.call = call, .pe = pe, .npes = npes, .connection = -1};
    hy_reason_t why;

    if (pe < 0 || pe >= npes || npes > HY_ID_MOST_PES) {
        hy_fail(&why,
                "there is no PE %d in a job of %d; pass the caller's number, from 0, and the "
                "number of PEs, up to %d",
                pe, npes, HY_ID_MOST_PES);
        return refuse(call, SHMEMX_ERROR_ARGUMENT, &why);
    }
    if (!hy_is_initialized())
        hy_error_set_pe(pe);
    if (!hy_try_local("id", id, &why) || !hy_id_decode(id, &client.id, &why))
        return refuse(call, SHMEMX_ERROR_ARGUMENT, &why);

    const shmemx_init_attr_t attr = {sizeof attr, pe, npes, hy_id_client_allgather, &client};
    const int status = hy_id_client_join(&client, &why) ? hy_init(call, true, &attr)
                                                        : refuse(call, SHMEMX_ERROR_PEER, &why);
    hy_id_close(client.connection);
    return status;
}
