/* Strided puts and gets: every type and form, with the gaps left untouched. */
#include "../support/job.h"

enum { SPAN = 2048, UNTOUCHED = 0xee };

typedef struct {
    ptrdiff_t dst, sst;
    size_t bsize, nblocks;
} shape_t;

typedef void call_t(bool put, void *dest, const void *source, shape_t shape);

static shmem_ctx_t ctx;

static void fill(unsigned char *data, int pe)
{
    for (size_t i = 0; i < SPAN; i++)
        data[i] = (unsigned char)((i + (size_t)pe * 17) % 211);
}

static void predict(unsigned char *dest, int from, shape_t shape, size_t size)
{
    unsigned char source[SPAN];

    fill(source, from);
    memset(dest, UNTOUCHED, SPAN);
    for (size_t block = 0; block < shape.nblocks; block++)
        memcpy(dest + block * (size_t)shape.dst * size, source + block * (size_t)shape.sst * size,
               shape.bsize * size);
}

static void check_shapes(call_t *call, size_t size)
{
    static const shape_t shapes[] = {{3, 2, 1, 9}, {1, 1, 1, 5}, {1, 4, 1, 6}, {2, 2, 1, 0},
                                     {7, 5, 3, 4}, {5, 5, 5, 3}, {9, 9, 0, 3}, {0, 0, 2, 1}};
    _Alignas(16) unsigned char local[SPAN], expected[SPAN];
    char *target = arena, *origin = arena + SPAN;

    for (const shape_t *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
        memset(local, UNTOUCHED, SPAN);
        copy(target, local, SPAN);
        fill(local, me);
        copy(origin, local, SPAN);
        shmem_barrier_all();
        call(true, target, local, *shape);
        memset(local, UNTOUCHED, SPAN);
        call(false, local, origin, *shape);
        predict(expected, next, *shape, size);
        CHECK(memcmp(local, expected, SPAN) == 0);
        shmem_ctx_quiet(ctx);
        shmem_barrier_all();
        predict(expected, previous, *shape, size);
        CHECK(holds(target, expected, SPAN));
    }
}

/* The forms take turns with the shapes. */
#define DEFINE_CALL(prefix, suffix)                                                            \
    static void call_##prefix##suffix(bool put, void *dest, const void *source, shape_t s)     \
    {                                                                                          \
        if (s.bsize == 1 && s.nblocks % 2)                                                     \
            (put ? shmem_##prefix##iput##suffix                                                \
                 : shmem_##prefix##iget##suffix)(dest, source, s.dst, s.sst, s.nblocks, next); \
        else if (s.bsize == 1)                                                                 \
            (put ? shmem_ctx_##prefix##iput##suffix : shmem_ctx_##prefix##iget##suffix)(       \
                ctx, dest, source, s.dst, s.sst, s.nblocks, next);                             \
        else if (s.nblocks % 2)                                                                \
            (put ? shmem_##prefix##ibput##suffix : shmemx_##prefix##ibget##suffix)(            \
                dest, source, s.dst, s.sst, s.bsize, s.nblocks, next);                         \
        else                                                                                   \
            (put ? shmemx_ctx_##prefix##ibput##suffix : shmem_ctx_##prefix##ibget##suffix)(    \
                ctx, dest, source, s.dst, s.sst, s.bsize, s.nblocks, next);                    \
    }
#define DEFINE_TYPED_CALL(name, type) DEFINE_CALL(name##_, )
#define DEFINE_SIZED_CALL(bits, size) DEFINE_CALL(, bits)
HALYARD_RMA_TYPES(DEFINE_TYPED_CALL)
HALYARD_STRIDED_SIZES(DEFINE_SIZED_CALL)

int main(int argc, char **argv)
{
    start_job(argc, argv);
    CHECK(shmem_ctx_create(0, &ctx) == 0);
#define RUN_TYPE(name, type) check_shapes(call_##name##_, sizeof(type));
    HALYARD_RMA_TYPES(RUN_TYPE)
#define RUN_SIZE(bits, size) check_shapes(call_##bits, (bits) / 8);
    HALYARD_STRIDED_SIZES(RUN_SIZE)
    shmem_long_iput(NULL, NULL, 1, 1, 0, next);
    shmem_ibget8(NULL, NULL, 1, 1, 0, 0, next);
    shmem_ctx_destroy(ctx);
    return finish_job();
}
