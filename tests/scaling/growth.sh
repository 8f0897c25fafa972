#!/usr/bin/env bash
# Costs grow in proportion to the number of blocks, teams, forests and graphs.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
program=$build_dir/tests/scaling/growth

succeeds "$program" aligned resized swept teams contexts active_sets forests
HALYARD_GRAPH_PROGRESS=caller succeeds "$program" graphs chains finalized
succeeds "$build_dir/tests/scaling/audit"
succeeds oshrun -n 3 "$build_dir/tests/scaling/team_rounds"
