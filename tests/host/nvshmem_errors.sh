#!/usr/bin/env bash
# Misuse of NVSHMEM's names gets a message with the cause and the fix.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=

# says STATUS PES CASE PATTERN
says() {
    expect_status "$1" oshrun -n "$2" "$build_dir/tests/host/nvshmem" "$3"
    expect_in err "^halyard: PE [01]: $4"
}

says 1 1 bad_comparison 'nvshmem_int_test: cmp 6 is not a comparison; pass NVSHMEM_CMP_EQ'
says 1 1 stale_team '.*team 9 was destroyed or never created; pass'
says 1 1 destroy_predefined 'nvshmem_team_destroy: a predefined team cannot be destroyed'
says 1 2 same_place '.*passed place 0, which is taken.*; pass one size and distinct places'
says 0 1 no_id ".*is no team's ID; pass one"
says 1 1 put_to_own_stack '.*is not symmetric; allocate it'
says 1 2 other_collective '.*barrier'
says 0 1 without_mpi '.*has loaded no MPI.*; link one'
says 0 1 not_registered '.*is not registered; pass the start'
