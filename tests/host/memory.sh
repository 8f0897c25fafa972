#!/usr/bin/env bash
# The host heap takes what the machine has, and no more.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

program=$build_dir/tests/host/memory

succeeds oshrun -n 2 "$program"
succeeds oshrun -n 2 -x SHMEM_SYMMETRIC_SIZE=100M "$program" in_place

# Three PEs cannot each have half, nor each a third block of an eighth, though none is touched.
succeeds oshrun -n 3 "$program" 2 allocate
expect_sorted_output $'0\n0\n0'
expect_one_message '^halyard: PE .: shmem_malloc: no room for [0-9]+ bytes on each of 3 PEs: .*; ask for less'
for how in allocate resize; do
    succeeds oshrun -n 3 "$program" 8 "$how"
    [[ $(sort -u out) == [012] ]] || fail "all PEs should be refused by the third block"
    expect_one_message 'no room for'
done
succeeds oshrun -n 3 -x HALYARD_MEMORY_CHECK=off "$program" 8 allocate
expect_sorted_output $'7\n7\n7'

# A block of 4 GiB needs no setting, unless this machine is too small to promise it.
timeout 60 oshrun -n 2 "$program" huge 2>err || {
    expect_in err 'no room for 4294967360 bytes .* has [0-9]{1,4} MiB free'
    succeeds oshrun -n 2 -x HALYARD_MEMORY_CHECK=off "$program" huge
}
