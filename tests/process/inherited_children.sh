#!/usr/bin/env bash
# oshrun ends the processes of its job, and no others.
# shellcheck disable=SC2016 # The inner shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=

# The reader is oshrun's child. It leaves an orphan while the job runs, which does the writing.
cat >reader <<'EOF'
read -r first
(cat >rest && echo "$first" >finished) <&0 &
EOF
cat >job <<'EOF'
env -i sleep 50 &
echo $! >left
echo first
until [ -e rest ]; do sleep 0.02; done
seq 1000
[ "$1" = waits ] || exit "$1"
touch waiting
wait
EOF
check_log() {
    eventually test -s finished
    [[ $(<rest) == "$(seq 1000)" ]] || fail "the log is incomplete"
    is_gone "$(<left)" || fail "a process of the job was left"
    rm rest finished left
}

expect_status 3 bash -c 'exec oshrun -n 1 sh job 3 > >(bash reader)'
check_log

# Signals still reach the job.
bash -c 'exec oshrun -n 1 sh job waits > >(bash reader)' &
eventually test -e waiting
kill -TERM $!
status=0
wait $! || status=$?
((status == 143)) || fail "the status after SIGTERM is $status"
check_log

bash -c 'exec oshrun -n 1 sh -c "echo \$\$ >pe; exec sleep 50" > >(cat)' &
eventually test -s pe
kill -KILL $!
eventually is_gone "$(<pe)"
