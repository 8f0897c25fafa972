#!/usr/bin/env bash
# Whenever the checkpoint example is killed or finds the disk full, its file is a whole checkpoint.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
program=$build_dir/tests/scaling/checkpoint

# The file holds that step, in its header and in each cell of both PEs.
expect_step() {
    od -An -v -tu8 -w8 state | awk -v step="$1" '
        $1 != (NR == 1 ? step : NR - 2 + step) { wrong++ }
        END { exit wrong || NR != 1 + 2 * 65536 }' || fail "the file is not the checkpoint of step $1"
}

# survives KIND PE CALL STEP. It starts from the last checkpoint of an earlier job.
survives() {
    cp ../state .
    if [[ $1 == kill ]]; then
        FAULT="$1 $2 $3" expect_status 137 oshrun -n 2 "$program" state
    else
        FAULT="$1 $2 $3" expect_status 1 oshrun -n 2 "$program" state
        expect_in err "^halyard: PE $2: shmemx_graph_.*No space left on device; make room"
    fi
    expect_step "$4"
}

# A longer draft that an earlier job has left does not show in the result.
head -c 2000000 /dev/zero >state.4.draft
FAULT='none 0 0' succeeds oshrun -n 2 "$program" state
expect_step 4
[[ $(echo state*) == state ]] || fail "a draft is left"

# In a step, PE 0 flushes the folder, writes twice, flushes, renames, and flushes folders twice.
# PE 1 writes and flushes.
for kind in kill full; do
    for fault in '0 2 4' '1 1 4' '0 8 0' '0 9 0' '0 10 0' '0 11 0' '0 12 0' '0 13 1' '1 3 0' '1 10 3'; do
        read -ra words <<<"$fault"
        aside survives "$kind" "${words[@]}"
    done
done
await_asides
