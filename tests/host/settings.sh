#!/usr/bin/env bash
# Settings take effect, and malformed ones are refused.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

hello=$build_dir/examples/hello

succeeds oshrun -n 2 -x SHMEM_SYMMETRIC_SIZE=3M -x SMA_SYMMETRIC_SIZE=1G "$build_dir/tests/host/misuse" four_mebibytes
expect_one_message 'shmem_malloc: no room for 4194304 bytes in the host heap, which holds 3145728'

expect_status 1 oshrun -n 3 -x SMA_SYMMETRIC_SIZE=1,5G "$hello"
expect_one_message '^halyard: PE 0: shmem_init: SMA_SYMMETRIC_SIZE="1,5G" is not a size; write it as'
expect_status 1 oshrun -n 3 -x SHMEM_SYMMETRIC_SIZE=100000T "$hello"
expect_one_message 'cannot reserve a host heap .*; lower SHMEM_SYMMETRIC_SIZE'
expect_status 1 env HALYARD_SIMD=mmx "$hello"
expect_one_message 'HALYARD_SIMD="mmx" is not a choice; use one of auto\|portable'
expect_status 1 oshrun -n 2 -x HALYARD_COPY_TO_GPU=1M:4K:8:0,64K:4K:8:0 "$hello"
expect_one_message 'HALYARD_COPY_TO_GPU=".*": row 2 is for no larger copies than the one before; sort them'
succeeds oshrun -n 2 -x 'HALYARD_SIMD= Portable ' "$build_dir/tests/host/rma" host

expect_status 1 env HALYARD_TIMEOUT=soon "$hello"
expect_one_message 'HALYARD_TIMEOUT="soon" is not a time; write it as 90, 90s, 5m or 2h'

while read -r typed meant; do
    succeeds oshrun -n 3 -x "$typed=1" "$hello" </dev/null
    expect_one_message "^halyard: PE 0: shmem_init: $typed is not a setting, .* the nearest is $meant,"
done <<'EOF'
HALYARD_TIMOUT          HALYARD_TIMEOUT
HALYARD_PES_PER_HOST    HALYARD_PES_PER_NODE
HALYARD_DEBUG           SHMEM_DEBUG
HALYARD_simd            HALYARD_SIMD
halyard_check           HALYARD_CHECK
HALYRD_BARRIER          HALYARD_BARRIER
SHMEM_SYMETRIC_SIZE     SHMEM_SYMMETRIC_SIZE
EOF
succeeds oshrun -n 2 -x HALYARD_CC=cc -x HALYARD_ROOT=/opt -x SHMEM_OFI_PROVIDER=tcp -x HALYARD_COPY_TO_GPU= "$hello"
[[ ! -s err ]] || fail "those variables are no mistakes"

succeeds oshrun -n 2 -x SHMEM_VERSION=0 "$hello"
[[ $(grep -c '^Halyard .*OpenSHMEM 1.6' out) == 1 ]] || fail "the version should be printed once"

succeeds oshrun -n 2 -x SMA_DEBUG= -x 'SHMEM_SYMMETRIC_SIZE= 1.5 g ' "$hello"
expect_in err 'PE 1: shmem_init: 2 PEs, .* up to 1610612736 bytes'

succeeds env SHMEM_INFO=1 "$hello"
expect_in out '^HALYARD_SIMD='
while read -r name; do
    expect_in "$source_dir/docs/settings.md" "\`$name\`"
done < <(grep -oE '^[A-Z]+_[A-Z_]+' out)

# The heap shrinks to fit the limit on file sizes, which would otherwise kill the PE.
succeeds bash -c 'ulimit -f 300000 && exec "$@"' - oshrun -n 2 "$build_dir/tests/host/rma" host
