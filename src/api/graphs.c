/* Asynchronous graphs. */
#include "api/profiling.h"
#include "graph/build.h"
#include "graph/dot.h"
#include "graph/launch.h"
#include "graph/lifecycle.h"

#define ARGUMENTS(...)                                                                     \
    .narguments = HY_COUNT(((shmemx_val_t[]){__VA_ARGS__})), .arguments = (shmemx_val_t[]) \
    {                                                                                      \
        __VA_ARGS__                                                                        \
    }
#define ADD(what, ...) \
    hy_graph_add(graph, &(hy_vertex_params_t){.kind = HY_VERTEX_##what, __VA_ARGS__})

HY_ROUTINE(int, shmemx_graph_create, shmem_team_t team, shmemx_space_t arena_space,
           size_t arena_bytes, shmemx_graph_t *graph)
{
    return hy_graph_create(__func__, team, arena_space, arena_bytes, graph);
}

HY_ROUTINE(void, shmemx_graph_destroy, shmemx_graph_t graph)
{
    hy_graph_destroy(__func__, graph);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_param, shmemx_graph_t graph, unsigned index)
{
    return ADD(PARAM, .option = (int)index);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_offset, shmemx_graph_t graph, shmemx_val_t base,
           shmemx_val_t index, shmemx_val_t stride)
{
    return ADD(OFFSET, ARGUMENTS(base, index, stride));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_join, shmemx_graph_t graph, size_t n,
           const shmemx_val_t *vals)
{
    return ADD(JOIN, .narguments = n, .arguments = vals);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_put, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t dest, shmemx_val_t source, shmemx_val_t bytes, shmemx_val_t pe)
{
    return ADD(PUT, .after = after, ARGUMENTS(dest, source, bytes, pe));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_put_signal, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t dest, shmemx_val_t source, shmemx_val_t bytes, shmemx_val_t sig_addr,
           shmemx_val_t signal, int sig_op, shmemx_val_t pe)
{
    return ADD(PUT_SIGNAL, .after = after, ARGUMENTS(dest, source, bytes, pe, sig_addr, signal),
               .option = sig_op);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_get, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t dest, shmemx_val_t source, shmemx_val_t bytes, shmemx_val_t pe)
{
    return ADD(GET, .after = after, ARGUMENTS(dest, source, bytes, pe));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_atomic, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_op_t op, shmemx_val_t addr, shmemx_val_t operand, shmemx_val_t pe)
{
    return ADD(ATOMIC, .after = after, ARGUMENTS(addr, operand, pe), .option = (int)op);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_wait_until, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t sig_addr, int cmp, shmemx_val_t value)
{
    return ADD(WAIT_UNTIL, .after = after, ARGUMENTS(sig_addr, value), .option = cmp);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_broadcast, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t dest, shmemx_val_t source, shmemx_val_t bytes, shmemx_val_t root)
{
    return ADD(BROADCAST, .after = after, ARGUMENTS(dest, source, bytes, root));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_reduce, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t dest, shmemx_val_t source, shmemx_val_t nelems, shmemx_type_t type,
           shmemx_op_t op)
{
    return ADD(REDUCE, .after = after, ARGUMENTS(dest, source, nelems), .option = (int)op,
               .type = type);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_sync, shmemx_graph_t graph, shmemx_val_t after)
{
    return ADD(SYNC, .after = after);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_alloc, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t bytes, int kind)
{
    return ADD(ALLOC_PRIVATE, .after = after, ARGUMENTS(bytes), .option = kind);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_free, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t addr)
{
    return ADD(FREE, .after = after, ARGUMENTS(addr));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_open, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t path, int flags)
{
    return ADD(OPEN, .after = after, ARGUMENTS(path), .option = flags);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_size, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t file)
{
    return ADD(SIZE, .after = after, ARGUMENTS(file));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_read, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t file, shmemx_val_t buf, shmemx_val_t bytes, shmemx_val_t offset)
{
    return ADD(READ, .after = after, ARGUMENTS(file, buf, bytes, offset));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_write, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t file, shmemx_val_t buf, shmemx_val_t bytes, shmemx_val_t offset)
{
    return ADD(WRITE, .after = after, ARGUMENTS(file, buf, bytes, offset));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_close, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t file)
{
    return ADD(CLOSE, .after = after, ARGUMENTS(file));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_rename, shmemx_graph_t graph, shmemx_val_t after,
           shmemx_val_t old_path, shmemx_val_t new_path)
{
    return ADD(RENAME, .after = after, ARGUMENTS(old_path, new_path));
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_call, shmemx_graph_t graph, shmemx_val_t after,
           int (*fn)(const uint64_t *args, uint64_t *result), size_t n, const shmemx_val_t *args)
{
    return ADD(CALL, .after = after, .narguments = n, .arguments = args, .callback = fn);
}

HY_ROUTINE(shmemx_val_t, shmemx_graph_label, shmemx_graph_t graph, shmemx_val_t node,
           const char *text)
{
    hy_graph_label(__func__, graph, node, text);
    return node;
}

HY_ROUTINE(int, shmemx_graph_launch, shmemx_graph_t graph, const uint64_t *params)
{
    return hy_graph_launch(__func__, graph, params);
}

HY_ROUTINE(int, shmemx_graph_launch_on_stream, shmemx_graph_t graph, const uint64_t *params,
           struct CUstream_st *stream)
{
    return hy_graph_launch_on_stream(__func__, graph, params, stream);
}

HY_ROUTINE(int, shmemx_graph_test, shmemx_graph_t graph, shmemx_val_t value, uint64_t *result)
{
    return hy_graph_test(__func__, graph, value, result);
}

HY_ROUTINE(int, shmemx_graph_wait, shmemx_graph_t graph, shmemx_val_t value, uint64_t *result)
{
    return hy_graph_wait(__func__, graph, value, result);
}

HY_ROUTINE(const char *, shmemx_graph_error, shmemx_graph_t graph)
{
    return hy_graph_error(__func__, graph);
}

HY_ROUTINE(int, shmemx_graph_dot, shmemx_graph_t graph, FILE *file)
{
    return hy_graph_dot(__func__, graph, file);
}
