#!/usr/bin/env bash
# Syncs in two steps, which large teams use when every PE has a core.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export HALYARD_BARRIER=grouped
for npes in 2 5 8; do
    succeeds oshrun -n "$npes" "$build_dir/tests/host/barriers" host
    succeeds oshrun -n "$npes" "$build_dir/tests/host/random" host
done
for npes in 2 5; do
    expect_status 1 oshrun -n "$npes" "$build_dir/tests/host/misuse" other_size
    expect_one_message 'PE 1 allocates 200 bytes'
done

# Staged arrays, with those syncs and with the stores that long arrays get.
succeeds env HALYARD_STREAMING_SIZE=16K oshrun -n 7 "$build_dir/tests/host/buffers" host
