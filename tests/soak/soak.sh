#!/usr/bin/env bash
# Many launches, kills and restarts, with no hang, leak or leftover. `make soak` runs all of it, and
# `make check` a twentieth.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

percent=${SOAK_PERCENT:-5}
driver=$build_dir/tests/soak/driver
job=$build_dir/tests/soak/job
mkdir tmp
export TMPDIR=$scratch/tmp CUDA_VISIBLE_DEVICES=

succeeds "$driver" launches $((10 * percent)) 0 "$job" work 3

# Half of the kills fall within the time of a short job, which is nearly all start-up.
succeeds "$driver" kills $((2 * percent)) "$(grep -oP 'after \K[0-9]+' out)" "$job" work 999999999

succeeds oshrun -n 3 "$job" cycles $((10 * percent))
succeeds oshrun -n 3 "$job" in_flight "$percent"
! $built_with_ucx || succeeds oshrun -n 3 -x HALYARD_PES_PER_NODE=1 "$job" in_flight "$percent"
