#!/usr/bin/env bash
# Every GPU mode of the solver agrees with mode cpu.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/cg.sh
. "$source_dir/tests/support/cg.sh"

need_gpu
use_one_mps_daemon 2
modes=(sync stream graph kernel)

# all_agree "LAUNCHER" ARGUMENT...: small grids, so the four jobs fit the GPU together.
all_agree() {
    local launcher mode iterations
    read -ra launcher <<<"$1"
    succeeds oshrun -n 2 "${cg}_cpu" "${@:2}"
    iterations=$(figure iterations)
    for mode in "${modes[@]}"; do
        aside solves "$iterations" "${launcher[@]}" "$cg" --mode "$mode" --repeat 2 "${@:2}"
    done
    await_asides
}

breaks_down() {
    expect_status 1 "$cg" --mode "$1" "$scratch/indefinite.mtx"
    expect_one_message 'breakdown in iteration'
}

scattered 3000 20 >scattered.mtx
indefinite >indefinite.mtx
all_agree 'oshrun -n 2' --poisson 20
all_agree 'oshrun -n 3' "$scratch/scattered.mtx"
all_agree 'oshrun -n 2' --product own "$scratch/scattered.mtx"
all_agree 'oshrun -n 2' --poisson 1
for mode in "${modes[@]}"; do aside breaks_down "$mode"; done
await_asides

# So large that sync overlaps, and a block has several tiles.
succeeds oshrun -n 4 "${cg}_cpu" --poisson 60
iterations=$(figure iterations)
for mode in "${modes[@]}"; do solves "$iterations" oshrun -n 2 "$cg" --mode "$mode" --poisson 60; done
for mode in graph kernel; do shows_progress "'$cg' --mode $mode --poisson 100 --repeat 30"; done

need_ucx
all_agree 'oshrun -n 2 -x HALYARD_PES_PER_NODE=1' --poisson 20
solves "$iterations" oshrun -n 2 -x HALYARD_PES_PER_NODE=1 "$cg" --mode kernel --poisson 60
# It takes several times this if all the waiting blocks read the host's control block.
holds "$(figure 'time per iteration') < 1500"
