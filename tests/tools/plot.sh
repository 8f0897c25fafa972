#!/usr/bin/env bash
# The plotting scripts draw the manual's figures, and refuse other files.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export MPLCONFIGDIR=$scratch PYTHONDONTWRITEBYTECODE=1
python=python3
$python -c 'import matplotlib' 2>/dev/null || python=/usr/bin/python3
$python -c 'import matplotlib' 2>/dev/null || skip "matplotlib is not installed"
plot=("$python" "$source_dir/bench/plot_pingpong.py")
figures=$source_dir/docs/pingpong.csv

succeeds "${plot[@]}" "$figures" all.svg
[[ $(grep -cE '(Shared memory|Through the proxy), (0|5|20) us of work' all.svg) == 6 ]] ||
    fail "there should be six panels"

sed '3s/,[^,]*,[^,]*,[^,]*$//' "$figures" >cut.csv
expect_status 1 "${plot[@]}" cut.csv cut.svg
expect_one_message "cannot read cut.csv: line 3 is not bench/pingpong's"

plot=("$python" "$source_dir/bench/plot_collectives.py")
succeeds "${plot[@]}" "$source_dir/docs/collectives.csv" all.svg
[[ $(grep -cE '(All-reduce|Reduce-scatter|Allgather|All-to-all), [28] PEs' all.svg) == 8 ]] ||
    fail "there should be eight panels"
expect_status 1 "${plot[@]}" "$figures" other.svg
expect_one_message "line 1 is not collectives.py's"
