#!/usr/bin/env bash
# Thousands of chains of files, blocks and callbacks, with the background thread and without.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
for progress in thread caller; do
    HALYARD_GRAPH_PROGRESS=$progress succeeds "$build_dir/tests/scaling/chains"
    [[ $(wc -l <err) == 2 ]] || fail "only the graph that needs too many files should fail"
done
