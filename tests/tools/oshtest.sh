#!/usr/bin/env bash
# oshtest passes a good library, and catches each kind of planted fault.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
unset HALYARD_PES_PER_NODE

succeeds oshtest --time 0
expect_in out '1 PE on 1 node; not every PE has a GPU'
succeeds oshrun -n 4 oshtest --time 1 --json results
expect_in out '^CPU +host +mapped +12 +[0-9]+( +[0-9.]+){3} +right$'
expect_in out '^All data was right'
/usr/bin/python3 -c 'import json
found = json.load(open("results"))
row, = found["paths"]
assert found["right"] and found["pes"] == 4 and row["rounds"] > 24 and row["latency_us"] > 0, found' ||
    fail "the JSON is wrong"

# Each PE has at most nine partners.
succeeds oshrun -n 20 oshtest --time 0 --json -
expect_in out '"path": "mapped", "pairs": 160,'
! grep -q Caller out || fail "only JSON should be printed"

if $built_with_ucx; then
    succeeds env HALYARD_PES_PER_NODE=2 oshrun -n 4 oshtest --time 1
    expect_in out '4 PEs on 2 nodes'
    expect_in out '^CPU +host +mapped +4 .* right$'
    expect_in out '^CPU +host +remote +8 .* right$'
fi

if command -v script >/dev/null; then
    succeeds script -qec 'oshrun -n 3 oshtest --time 0' /dev/null </dev/null
    expect_in out '50%: testing CPU calls on host memory'
fi

refuses() {
    expect_status 2 oshrun -n 3 oshtest "${@:2}"
    [[ $(grep -cE "oshtest: $1.*; (see|give) " err) == 1 ]] || fail "one PE should say: $1"
}
refuses '"--jason" is no option' --jason
refuses '"-n" is no option' -n 8
refuses '"--json" needs a value' --json
refuses '"soon" is no time' --time soon
refuses 'cannot write absent/file: No such file' --json absent/file

# Nothing can be preloaded before a sanitizer, or into a static program.
[[ $test_flags != *-fsanitize* && -e $build_dir/.libs/libhalyard.so ]] || exit 0
succeeds oshcc -shared -fPIC -Wall -Wextra -Werror "$source_dir/tests/tools/faults.c" -o faults.so

# In the build folder oshtest is a script, which would itself load the library.
planted=(oshrun -n 3 "$build_dir/libtool" --mode=execute env LD_PRELOAD="$scratch/faults.so"
    "$build_dir/bin/oshtest" --time 1)
succeeds "${planted[@]}"
for fault in signal fence quiet barrier atomics; do
    TEST_FAULT=$fault expect_status 1 "${planted[@]}"
    expect_in out "WRONG: $fault(, grown heap)?$"
    expect_in err "oshtest: wrong data in the $fault test, with PE . \(CPU, host memory, mapped\)"
done
TEST_FAULT=growth expect_status 1 "${planted[@]}"
expect_in out 'WRONG: grown heap$'
expect_in out '^WRONG DATA'
