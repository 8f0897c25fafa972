#!/usr/bin/env bash
# A job is isolated: other jobs never connect to it, and other users are refused.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
tests=$build_dir/tests/host

# Jobs side by side, of which some fail.
for npes in 2 3; do
    aside succeeds oshrun -n "$npes" "$tests/rma" host
    aside succeeds oshrun -n "$npes" "$tests/lifecycle" host
    aside expect_status 7 oshrun -n "$npes" "$tests/termination" global_exit
done
await_asides

# A job that a PE starts is another job too.
succeeds oshrun -n 2 sh -c 'oshrun -n 2 "$0" global_exit >/dev/null; [ $? = 7 ] && exec "$0" all_return' "$tests/termination"

succeeds "$tests/isolation" other_process

as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
"${as_nobody[@]}" true || skip "only root can act as a second user"

succeeds "$tests/isolation" other_user
expect_status 1 "$tests/isolation" impostor
expect_one_message 'the socket of PE 0 belongs to another user or process'

# Neither the folder nor the status table depends on the umask, or on the folder above.
chmod 755 "$scratch"
mkdir -m 1777 tmp
umask 0
TMPDIR=$scratch/tmp oshrun -n 1 sh -c 'echo "$HALYARD_JOB $(readlink "$HALYARD_JOB/$PMIX_NAMESPACE")" >names
    exec sleep 50' &
job=$!
trap 'kill "$job"; wait "$job" || :; rm -rf "$scratch"' EXIT
eventually test -s names
read -r folder status_table <names
succeeds head -c 1 "$status_table"
succeeds "${as_nobody[@]}" ls "$scratch/tmp"
expect_status 2 "${as_nobody[@]}" ls "$folder"
expect_status 1 "${as_nobody[@]}" touch "$folder/file"
expect_status 1 "${as_nobody[@]}" head -c 1 "$status_table"
