#!/usr/bin/env bash
# Every file of device code sees the job: with and without -rdc, in libraries, and from NVRTC.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 2
for program in linking linking_rdc; do
    aside succeeds oshrun -n 2 "$build_dir/tests/gpu/$program" "$build_dir/tests/gpu/linking_plugin.so"
done
aside succeeds "$build_dir/tests/gpu/linking" "$build_dir/tests/gpu/linking_plugin.so"
await_asides

build_nvrtc_test -lcuda
succeeds oshrun -n 2 ./modules "${nvrtc_options[@]}"
expect_in err "shmemx_module_init: the module has none of Halyard's device code"

# Modules from nvcc need no switch. With -rdc, each of their files has its own constants.
cat >ring.cu <<'EOF'
#include <shmemx.h>
__device__ void pass_on(long *word)
{
    shmem_long_p(word, shmem_my_pe() + 1, (shmem_my_pe() + 1) % shmem_n_pes());
}
EOF
cat >sum.cu <<'EOF'
#include <shmemx.h>
__device__ void pass_on(long *word);
extern "C" __global__ void add_up(long *words)
{
    pass_on(words);
    shmemx_barrier_all_block();
    shmemx_long_sum_reduce_block(SHMEM_TEAM_WORLD, words + 1, words, 1);
}
EOF
cat ring.cu sum.cu >both.cu
nvcc=("${test_nvcc:?}" -arch=native)
succeeds "${nvcc[@]}" "${nvrtc_options[@]:1}" -fatbin both.cu -o whole.fatbin
succeeds "${nvcc[@]}" "${nvrtc_options[@]:1}" -rdc=true -cubin ring.cu sum.cu
succeeds "${nvcc[@]}" -dlink -fatbin ring.cubin sum.cubin -o linked.fatbin
for module in whole linked; do
    succeeds env TEST_MODULE=$module.fatbin oshrun -n 2 ./modules "${nvrtc_options[@]}"
done
