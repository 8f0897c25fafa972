#!/usr/bin/env bash
# oshrun's options, input, output, binding and clean-up.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

mkdir tmp
export TMPDIR=$scratch/tmp

refuses() {
    expect_status "$1" oshrun "${@:3}"
    expect_one_message "^halyard: oshrun: $2.*; [a-z]"
}
refuses 2 'unknown option --frobnicate' -n 2 --frobnicate true
refuses 2 '-n 0 is not a number of PEs' -n 0 true
refuses 2 '-n two is not a number of PEs' -np two true
refuses 2 '-n 99999999999 is not a number of PEs' -n 99999999999 true
refuses 2 '-n needs a value' -n
refuses 2 'no program to run' -n 2
refuses 2 'the number of PEs is missing' true
refuses 2 '--bind-to moon is not a choice' -n 1 --bind-to moon true
refuses 2 '--mps maybe is not a choice' -n 1 --mps=maybe true
refuses 2 '--timeout "soon" is not a time' -n 1 --timeout soon true
refuses 2 'HALYARD_TIMEOUT="1.5" is not a time' -n 1 -x HALYARD_TIMEOUT=1.5 true
refuses 2 '4097 PEs are too many for one machine' -n 4097 true
refuses 2 '-x =1 names no variable' -n 1 -x =1 true
refuses 1 '--mps=on, but this machine shows no GPU' -n 1 -x CUDA_VISIBLE_DEVICES= --mps on true
refuses 127 'program ./absent was not found' -n 4 ./absent
echo 'no interpreter' >plain
refuses 126 'plain is not an executable file' -n 4 plain
chmod +x plain
refuses 126 'cannot start plain: Exec format error' -n 4 plain
succeeds oshrun --help
expect_in out '^Usage: oshrun'

export CUDA_VISIBLE_DEVICES=

# Arguments and variables arrive unchanged, and options after the program are its own.
succeeds env KEPT='a "b"' oshrun -np 2 -x KEPT -x 'SET=c=$d e' -- \
    sh -c 'echo "$PMIX_RANK|$KEPT|$SET|$1|$2"' - -n ' $x '
expect_sorted_output $'0|a "b"|c=$d e|-n| $x \n1|a "b"|c=$d e|-n| $x '

succeeds oshrun -n3 sh -c 'echo "$PMIX_RANK:$(cat)"; echo "to err" >&2' <<<'typed'
expect_sorted_output $'0:typed\n1:\n2:'
[[ $(grep -c '^to err$' err) == 3 ]] || fail "standard error should stay apart"

expect_status 9 oshrun -n 3 sh -c '[ "$PMIX_RANK" = 1 ] && exit 9; exec sleep 50'
expect_one_message 'PE 1 exited with status 9'

# Lines that are written in pieces, or are longer than a pipe, come out whole.
succeeds oshrun -n 4 sh -c 'for i in 1 2 3 4 5 6 7 8 9 10; do
    printf "<"; head -c 100000 /dev/zero | tr "\0" "$PMIX_RANK"; echo ">"; done; printf end' >/dev/null
[[ $(tr -s 0-9 <out | grep -cxE '<[0-3]>|(end){4}') == 41 && $(wc -c <out) == 4000132 ]] || fail "a line was cut"

succeeds oshrun -n 2 --tag-output sh -c 'printf "a\n\nb"; sleep 0.2; printf "c\nd"; echo e >&2'
expect_sorted_output $'[0] \n[0] a\n[0] bc\n[0] d\n[1] \n[1] a\n[1] bc\n[1] d'
[[ $(sort err) == $'[0] e\n[1] e' ]] || fail "standard error should be tagged too"

# Nor does a line of standard error join one of standard output, where both go to one place.
succeeds bash -c 'oshrun -n 2 sh -c "[ \$PMIX_RANK = 0 ] && printf a || { sleep 0.3; echo b >&2; }" 2>&1'
expect_sorted_output $'a\nb'

# A reader that only stops reading does not keep the job from ending.
mkfifo unread
exec 3<>unread
expect_status 124 bash -c 'exec oshrun -n 2 --timeout 1 yes >unread'
expect_in err 'time is over'
expect_status 143 timeout --preserve-status --foreground 0.5 bash -c 'exec oshrun -n 2 yes >unread'
exec 3>&-

# A reader that leaves ends the job.
expect_status 141 bash -c 'set -o pipefail; oshrun -n 2 yes | head -n 1'

# Two packages of three cores of two threads.
bindings() {
    succeeds env HWLOC_SYNTHETIC='package:2 core:3 pu:2' oshrun --report-bindings "${@:2}" true
    [[ $(sed 's/.*processors //' err | xargs) == "$1" ]] || fail "the bindings should be $1"
}
bindings '0-11' -n 1
bindings '0-5 6-11' -n 2
bindings '0-1 2-5 6-7 8-11' -n 4
bindings '0-1 2-3 4-5 6-7 8-9 10-11' -n 6
bindings '0-1 2-3' -n 2 --bind-to core
bindings '0 1' -n 2 --bind-to hwthread
bindings '0-5 6-11 0-5' -n 3 --bind-to=package

allowed=$(grep Cpus_allowed_list /proc/self/status)
succeeds oshrun -n 1 grep Cpus_allowed_list /proc/self/status
expect_sorted_output "$allowed"
succeeds oshrun -n 1 --bind-to hwthread nproc
expect_sorted_output 1
last=${allowed##*[!0-9]}
succeeds taskset -c "$last" oshrun -n 2 grep -o "list:.$last\$" /proc/self/status

# Any signal ends the PEs and what their wrappers started, and leaves no file.
is_empty() {
    [[ -z $(ls -A tmp) ]]
}
leaves_nothing() {
    local status=0 child
    rm -f child?
    setsid env --default-signal oshrun -n 2 sh -c 'setsid sleep 50 & echo $! >"child$PMIX_RANK"; wait' &
    eventually test -s child0 -a -s child1
    kill "-$1" -- "$2$!"
    wait $! || status=$?
    ((status == 128 + $(kill -l "$1"))) || fail "the status after SIG$1 is $status"
    for child in child0 child1; do "${@:3}" is_gone "$(<$child)" || fail "a PE's child was left"; done
    "${@:3}" is_empty || fail "oshrun left files: $(ls -A tmp)"
}
leaves_nothing TERM ''
leaves_nothing HUP ''
leaves_nothing INT -
leaves_nothing KILL '' eventually
leaves_nothing KILL - eventually
