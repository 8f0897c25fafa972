#!/usr/bin/env bash
# A bad alignment gives one line for the job, and does not end it.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
succeeds oshrun -n 3 "$build_dir/tests/scaling/alignment"
[[ $(wc -l <err) == 5 && $(grep -c ' is not a power of two; pass one' err) == 5 ]] ||
    fail "each call should print one line"
expect_in err '^halyard: PE 0: shmem_align: alignment 48 '
