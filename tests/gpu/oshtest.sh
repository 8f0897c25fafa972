#!/usr/bin/env bash
# oshtest with GPUs, on each kind of path, and the slow pairs that it names.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
unset HALYARD_PES_PER_NODE HALYARD_GPU_PEERS

# has_rows KIND: every caller has reached GPU memory in that way.
has_rows() {
    [[ $(grep -cE "^(CPU|stream|kernel) +GPU +$1 .* right$" out) == 3 ]] || fail "$1 rows are missing"
}

# The costly checks include the trial of peer access.
succeeds oshrun -n 2 --check oshtest --time 2
has_rows mapped
succeeds oshrun -n 2 -x HALYARD_GPU_PEERS=none oshtest --time 2
has_rows unmapped
expect_in out '^Slow: PE 0 to PE 1, and 1 more pair: GPU memory is reached by the proxy'
if $built_with_ucx; then
    succeeds oshrun -n 2 -x HALYARD_PES_PER_NODE=1 oshtest --time 2
    has_rows remote
fi

# Without oshrun's word for it, the library says once that the PEs share a GPU in time slices.
first_gpu=$(nvidia-smi --query-gpu=uuid --format=csv,noheader | head -n 1)
succeeds "${without_mps[@]}" oshrun -n 2 --mps=off env -u HALYARD_MPS CUDA_VISIBLE_DEVICES="$first_gpu" \
    oshtest --time 0
expect_one_message 'the path to the GPU memory of PE 1 is slow: .*time slices; .*nvidia-cuda-mps-control'
expect_in out '^Slow: PE 0 to PE 1, .*time slices'
