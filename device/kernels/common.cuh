/* What the library's kernels share. */
#ifndef HY_DEVICE_KERNELS_COMMON_CUH
#define HY_DEVICE_KERNELS_COMMON_CUH

#include <shmem.h>

using namespace halyard;

struct grid {
    HALYARD_DEVICE unsigned rank()
    {
        return blockIdx.x * blockDim.x + threadIdx.x;
    }

    HALYARD_DEVICE unsigned size()
    {
        return gridDim.x * blockDim.x;
    }
};

HALYARD_DEVICE void allow_successor()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/*
 * With programmatic dependent launch, a kernel may start before its predecessor has finished, so it
 * first waits for that. Only then does it let its own successor start: a longer chain behind a wait
 * could occupy the SMs that the awaited kernel needs.
 */
HALYARD_DEVICE void await_predecessor(bool allows_successor = true)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    if (allows_successor)
        allow_successor();
}

/* A reduction and its element, known when the kernel runs. */
struct runtime_combiner {
    halyard_reduction_t reduction;
    halyard_element_t element;

    HALYARD_METHOD vector_t operator()(vector_t a, vector_t b) const
    {
#define COMBINE_AS(ELEMENT, T) \
    case (ELEMENT):            \
        return combine_elements<T>(reduction, a, b);
        if (reduction > HALYARD_XOR)
            switch (element) {
                HALYARD_VECTOR_TYPES(COMBINE_AS)
            default:
                break;
            }
        return combine_bits(reduction, a, b);
    }
};

/*
 * Each of `blocks` blocks increments `done`. If the increment `releases`, it acquires too, so the
 * last block sees all that the others wrote.
 */
HALYARD_DEVICE bool is_last_block(uint32_t *done, unsigned blocks, bool releases = true)
{
    __shared__ bool is_last;

    block::sync();
    if (block::rank() == 0) {
        uint32_t earlier;

        if (releases)
            asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                         : "=r"(earlier)
                         : "l"(done), "r"(blocks - 1)
                         : "memory");
        else
            asm volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], %2;"
                         : "=r"(earlier)
                         : "l"(done), "r"(blocks - 1)
                         : "memory");
        is_last = earlier == blocks - 1;
    }
    block::sync();
    return is_last;
}

#endif
