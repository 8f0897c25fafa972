/* Checks the calls of an exchange, and hands them to the CPU's or the GPU's side of the forest. */
#include "sf/exchange.h"

#include "gpu/gpu.h"
#include "memory/local.h"
#include "rma/check.h"
#include "sf/forest.h"
#include "sf/on_gpu.h"
#include "sf/on_host.h"

static int warn_and_return(const hy_sf_caller_t *caller, int error, const hy_reason_t *why)
{
    hy_warn(caller->call, "%s", why->text);
    return error;
}

static bool is_for_gpu(const hy_forest_t *forest, const hy_sf_caller_t *caller)
{
    return caller->is_on_stream || !forest->host.block;
}

/* `which` is HY_ROOTS, HY_LEAVES, or HY_SIDES for the array of old values. */
static bool check_array(const hy_sf_caller_t *caller, hy_forest_t *forest, int which,
                        const void *array, halyard_element_t element, hy_reason_t *why)
{
    static const char *const names[] = {"roots", "leaves", "old"};
    const char *name = names[which];

    if (forest->sides[which == HY_ROOTS ? HY_ROOTS : HY_LEAVES].neighbour_count == 0)
        return true;
    if (!array)
        return hy_fail(why, "%s is NULL, but this PE has edges there; pass the array", name);
    if (!hy_try_aligned(name, array, hy_element_alignment(element), why))
        return false;
    if (is_for_gpu(forest, caller))
        return hy_gpu_forest_can_use(caller, name, array, why);

    /* The result is cached, because asking the driver takes longer than a small exchange. */
    if (array != forest->host.checked[which] && hy_is_gpu_memory(array))
        return hy_fail(why, "%s %p is GPU memory; make the forest with SHMEMX_SPACE_DEVICE", name,
                       array);
    forest->host.checked[which] = array;
    return true;
}

static bool check_request(const hy_sf_caller_t *caller, hy_forest_t *forest,
                          const hy_sf_request_t *request, hy_reason_t *why)
{
    const bool fetches = request->kind == HY_SF_FETCH_OP;
    hy_arithmetic_t arithmetic;

    if (caller->is_on_stream && !forest->gpu)
        return hy_fail(why, "the forest is for host memory; make it with SHMEMX_SPACE_DEVICE or "
                            "_PINNED, or use the calls without _on_stream");
    if (!hy_arithmetic_of(request->type, request->op, &arithmetic, why))
        return false;
    if (request->op == SHMEMX_OP_FETCH && !fetches)
        return hy_fail(why, "SHMEMX_OP_FETCH would do nothing here; pass SHMEMX_OP_REPLACE");

    const size_t size = halyard_element_size(arithmetic.element);
    forest->exchange = (hy_exchange_t){request->kind,
                                       halyard_bytes(request->width, size),
                                       arithmetic,
                                       request->op == SHMEMX_OP_FETCH,
                                       {request->arrays[HY_ROOTS], request->arrays[HY_LEAVES]},
                                       request->old};
    if (forest->exchange.unit > forest->max_unit_bytes)
        return hy_fail(why,
                       "%zu elements of %zu bytes exceed the forest's largest unit, of %zu bytes; "
                       "raise max_unit_bytes",
                       request->width, size, forest->max_unit_bytes);
    for (int which = 0; which < HY_SIDES + fetches && request->width > 0; which++)
        if (!check_array(caller, forest, which,
                         which < HY_SIDES ? request->arrays[which] : request->old,
                         arithmetic.element, why))
            return false;
    return true;
}

int hy_sf_begin(const hy_sf_caller_t *caller, shmemx_sf_t sf, const hy_sf_request_t *request)
{
    hy_reason_t why;
    hy_forest_t *forest = hy_forest_of(caller->call, sf, &why);

    if (!forest)
        return warn_and_return(caller, SHMEMX_ERROR_ARGUMENT, &why);
    if (forest->begun_by) {
        hy_fail(&why, "the exchange that %s began is still open; end it, or use a second forest",
                forest->begun_by);
        return warn_and_return(caller, SHMEMX_ERROR_ORDER, &why);
    }
    if (!check_request(caller, forest, request, &why))
        return warn_and_return(caller, SHMEMX_ERROR_ARGUMENT, &why);

    forest->begun_by = caller->call;
    forest->is_on_stream = caller->is_on_stream;
    if (forest->exchange.unit == 0)
        return 0;
    if (is_for_gpu(forest, caller))
        hy_gpu_forest_begin(caller, forest);
    else
        hy_host_forest_begin(caller->call, forest);
    return 0;
}

int hy_sf_end(const hy_sf_caller_t *caller, shmemx_sf_t sf)
{
    hy_reason_t why;
    hy_forest_t *forest = hy_forest_of(caller->call, sf, &why);

    if (!forest)
        return warn_and_return(caller, SHMEMX_ERROR_ARGUMENT, &why);
    if (!forest->begun_by) {
        hy_fail(&why, "the forest has no open exchange; begin one first");
        return warn_and_return(caller, SHMEMX_ERROR_ORDER, &why);
    }
    if (forest->is_on_stream != caller->is_on_stream) {
        hy_fail(&why, "%s began the exchange; end it with shmemx_sf_end%s", forest->begun_by,
                forest->is_on_stream ? "_on_stream" : "");
        return warn_and_return(caller, SHMEMX_ERROR_ORDER, &why);
    }

    forest->begun_by = NULL;
    if (forest->exchange.unit == 0)
        return 0;
    if (is_for_gpu(forest, caller))
        hy_gpu_forest_end(caller, forest);
    else
        hy_host_forest_end(caller->call, forest);
    return 0;
}
