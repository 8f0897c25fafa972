#!/usr/bin/env bash
# A job is not ended as stuck while the network carries something for it, but soon afterwards.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_ucx
program=$build_dir/tests/host/slow_link
export HALYARD_PES_PER_NODE=1 UCX_TLS=tcp,self CUDA_VISIBLE_DEVICES=

for way in put signal atomic get fetch collective; do
    aside succeeds oshrun -n 3 "$program" "$way"
done
await_asides

# No quiet follows the put, so only the library can find out that it has arrived.
expect_status 1 oshrun -n 3 "$program" put_then_stuck
expect_in out '^left at'
delay=$(milliseconds_since_leaving)
echo "the job ended $delay ms after the put had arrived"
expect_one_message 'PE 0 on .* exited without shmem_finalize, while other PEs wait for it'
((delay < 3000)) || fail "that is too long"
