#include "shm/mapped.h"

#include "shm/atomic.h"
#include "shm/copy.h"

static void execute(const hy_request_t *request, char *(*address_of)(hy_sym_offset_t, int))
{
    char *target = address_of(request->location, request->pe);

    if (request->operation == HY_PUT)
        hy_copy(target, request->local, request->bytes);
    else if (request->operation == HY_GET)
        hy_copy(request->local, target, request->bytes);
    else
        hy_shm_atomic(request->atomic, target, request->bytes, request->operand, request->compare,
                      request->local);
    if (request->has_signal)
        hy_shm_atomic(request->atomic, address_of(request->signal, request->pe), sizeof(uint64_t),
                      request->operand, 0, NULL);
}

static char *peer_address(hy_sym_offset_t location, int pe)
{
    return hy_peer_address(location, pe);
}

static char *own_address(hy_sym_offset_t location, int pe)
{
    (void)pe;
    return hy_local_address(location);
}

static bool submit(const char *call, hy_request_t *request)
{
    (void)call;
    execute(request, peer_address);
    return true;
}

const hy_transport_t hy_mapped_transport = {.submit = submit};

void hy_shm_serve(const hy_request_t *request)
{
    execute(request, own_address);
}
