#!/usr/bin/env bash
# oshrun --check catches mistakes within the heap, and lets right programs be.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
tests=$build_dir/tests/host
place='[a-z-]*checks\+0x[0-9a-f]+'

while read -r kind mistake message; do
    expect_status 1 oshrun -n 2 --check "$tests/checks" "$kind" "$mistake" </dev/null
    expect_one_message "^halyard: PE [01]: $message.*; [a-z]"
done <<EOF
past  put           shmem_long_put: dest 0x.* \(64 bytes\) ends 8 bytes past the block of 64 bytes that was allocated at $place
past  one_byte      shmem_putmem: dest 0x.* past the block of 13 bytes
past  element       shmem_long_p: dest 0x.* ends 8 bytes past
past  atomic        shmem_long_atomic_inc: dest 0x.* ends 16 bytes past
past  strided       shmem_long_iget: source 0x.* ends 8 bytes past
past  local         shmem_long_get: dest 0x.* ends 8 bytes past
past  local_strided shmem_long_iput: source 0x.* ends 8 bytes past
past  wild          shmem_long_put: source 0x40 .* is not all in this process's memory
past  collective    shmem_long_fcollect: dest 0x.* ends 64 bytes past
past  shrunk        shmem_long_g: source 0x.* past the block of 8 bytes
stale get           shmem_long_g: source 0x.* is in a block of 64 bytes that was freed at $place
stale reused        shmem_long_g: source 0x.* was freed
stale moved         shmem_long_g: source 0x.* was freed
stale wait          shmem_long_wait_until: the variable at 0x.* was freed
stale double_free   shmem_free: 0x.* is not a live symmetric block
EOF

succeeds oshrun -n 3 --check "$tests/checks" right leak
expect_one_message "^halyard: PE 0: shmem_finalize: a block of 64 bytes of the host heap, from shmem_calloc at $place, was never freed"
if [[ $test_flags == *-g* ]] && command -v addr2line >/dev/null; then
    line=$(grep -n 'The block that leaks' "$source_dir/tests/host/checks.c" | cut -d: -f1)
    succeeds addr2line -e "$tests/checks" "$(grep -oE '0x[0-9a-f]+' err)"
    expect_in out "checks.c:$line\b"
fi
succeeds oshrun -n 2 "$tests/checks" right leak
[[ ! -s err ]] || fail "finalizing frees all blocks, so a leak is no mistake by default"

# A heap of a set size has no headroom, so its freed blocks are used again at once.
expect_status 1 oshrun -n 2 --check -x SHMEM_SYMMETRIC_SIZE=2M "$tests/checks" stale get
expect_one_message 'shmem_long_g: source 0x.* is in no block of the host heap'
expect_status 1 oshrun -n 2 --check -x SHMEM_SYMMETRIC_SIZE=2M "$tests/checks" past shrunk
succeeds oshrun -n 2 --check -x SHMEM_SYMMETRIC_SIZE=101M "$tests/checks" right churn
succeeds oshrun -n 2 --check "$tests/checks" right churn
[[ ! -s err ]] || fail "that program is right"

for test in rma strided atomics signals waits locks exchanges reductions threads forests graph_uses; do
    succeeds oshrun -n 3 --check "$tests/$test" host
done

# shellcheck disable=SC2016
expect_status 1 oshrun -n 2 sh -c '[ "$PMIX_RANK" = 0 ] || export HALYARD_CHECK=on; exec "$0" right none' "$tests/checks"
expect_one_message 'PE 1 starts with HALYARD_CHECK=on.*; use the same settings on all PEs'
