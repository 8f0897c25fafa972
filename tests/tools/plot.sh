#!/usr/bin/env bash
# bench/plot_pingpong.py draws the manual's figures, and refuses other files.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export MPLCONFIGDIR=$scratch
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
