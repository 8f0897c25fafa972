#!/usr/bin/env bash
# The manual's CUDA programs do what it shows.
# shellcheck source=tests/docs/blocks.sh
. "${source_dir:?}/tests/docs/blocks.sh"

need_gpu
use_one_mps_daemon 2

extract_blocks
programs=("$scratch"/programs/*.cu)
((${#programs[@]} >= 3)) || fail "the README and the tutorial should have three CUDA programs"
for program in "${programs[@]}"; do
    aside succeeds oshcc "${flags[@]}" -arch=native "$program" -o "${program%.cu}"
done
await_asides

# One at a time, because a collective launch counts on its job having the whole GPU.
for program in "${programs[@]}"; do
    check_program "$program"
    check_as_shown "$program" "${without_mps[@]}" oshrun --mps=off
done
