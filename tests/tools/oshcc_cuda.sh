#!/usr/bin/env bash
# oshcc mixes CUDA and C in one link. Nothing here launches a kernel, so it needs no GPU.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

$built_with_cuda || skip "built without CUDA"
read -ra flags <<<"$test_flags"
unset LD_LIBRARY_PATH
export CUDA_VISIBLE_DEVICES=

cat >main.c <<'EOF'
#include <shmem.h>
#include <stdio.h>
int from_cuda(void);
int main(void) { int class = 1; shmem_init(); printf("%d\n", class + from_cuda()); shmem_finalize(); }
EOF
cat >'gpu part.cu' <<'EOF'
#include <shmemx.h>
#include <vector>
__global__ void kernel(int *x) { shmem_int_p(x, 1, 0); }
extern "C" int from_cuda(void) { return std::vector<int>{VALUES}.back() + shmem_my_pe(); }
EOF

runs() {
    succeeds oshrun -n 2 ./program
    expect_sorted_output $'41\n42'
    rm program
}

succeeds oshcc "${flags[@]}" -arch=sm_80 -std=c++17 -Wall -Werror -DVALUES=1,40 main.c 'gpu part.cu' -o program
runs

succeeds oshcc -c -arch sm_80 -fPIC -D VALUES=40 main.c 'gpu part.cu'
succeeds ar rc libparts.a 'gpu part.o'
succeeds oshcc "${flags[@]}" main.o libparts.a -o program
runs
succeeds oshcc "${flags[@]}" main.o -L. -lparts -o program
runs

succeeds oshc++ -dc -arch=sm_80 -DVALUES=40 'gpu part.cu' -o relocatable.o
succeeds oshc++ "${flags[@]}" -arch=sm_80 main.o relocatable.o -o program
runs

succeeds oshcc --showme main.c 'gpu part.cu'
expect_in out "nvcc .*-gencode.* 'gpu part.cu'"
expect_in out 'main.c .*-lhalyard .*-lcudart_static'

# The header costs nothing in a kernel that calls nothing of ours.
cat >plain.cu <<'EOF'
__global__ void plain(float *x, int n) { for (int i = 0; i < n; i++) x[i] += x[n - i] / x[n]; }
#ifdef NVSHMEM_VENDOR_STRING
__global__ void other(float *x) { nvshmemx_float_sum_reduce_block(NVSHMEM_TEAM_WORLD, x, x, 9); }
#endif
EOF
resources() {
    oshcc -c -arch=sm_80 -res-usage plain.cu "$@" 2>&1 |
        sed -n '/entry function .*plain/,/Used/s/.*\(Used [0-9]* registers\).*/\1/p'
}
alone=$(resources)
[[ $alone == Used* && $(resources --nvshmem -include nvshmem.h) == "$alone" ]] ||
    fail "the header changes a kernel's registers from: $alone"

# Held to the registers of the largest block, a loop of puts and waits spills little.
cat >bounded.cu <<'EOF'
#include <shmemx.h>
__global__ void __launch_bounds__(1024) hops(char *data, size_t bytes, uint64_t *signal, int pe, int count)
{
    for (int i = 1; i < count; i++) {
        shmemx_putmem_signal_block(data, data + bytes, bytes, signal, i, SHMEM_SIGNAL_SET, pe);
        if (threadIdx.x == 0)
            shmem_signal_wait_until(signal, SHMEM_CMP_GE, i);
    }
}
EOF
succeeds oshcc -c -arch=sm_80 -res-usage bounded.cu
spilled=$(sed -n '/properties for .*hops/{n;s/.* \([0-9]*\) bytes spill stores.*/\1/p}' err)
if [[ -z $spilled ]] || ((spilled > 128)); then fail "$spilled bytes are spilled"; fi

# NVSHMEM's names serve C too, and only on request.
cat >theirs.c <<'EOF'
#include <nvshmem.h>
static long word;
int main(void)
{
    nvshmem_init();
    nvshmem_long_atomic_add(&word, 41,
                            nvshmem_team_translate_pe(NVSHMEMX_TEAM_NODE,
                                                      nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE),
                                                      NVSHMEM_TEAM_WORLD));
    nvshmem_barrier_all();
    printf("%ld\n", nvshmem_long_g(&word, 0) + nvshmem_my_pe());
    nvshmem_finalize();
}
EOF
expect_status 1 oshcc -c theirs.c
succeeds oshcc --nvshmem "${flags[@]}" -Wall -Wextra -Werror theirs.c -o program
runs

build_nvrtc_test -DCOMPILE_ONLY
succeeds ./modules "${nvrtc_options[@]}"
read -ra nvshmem_options <<<"$(oshcc --nvshmem --showme:compile) -I$(sed -n 's/^CUDA_INCLUDE_DIR = //p' "$build_dir/Makefile")/."
succeeds ./modules -arch=compute_80 "${nvshmem_options[@]}" --pre-include=nvshmem.h

# libcu++ has its own int64_t. From CUDA 13 on, it is in a folder of its own.
succeeds ./modules -arch=compute_80 "${nvshmem_options[@]}" "${nvshmem_options[-1]}/cccl" \
    --pre-include={nvshmem.h,cuda/std/cstdint}
