#!/usr/bin/env bash
# A program's descriptors, signals, environment, fork handlers and threads stay its own.
# shellcheck disable=SC2016 # The inner shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
programs=$build_dir/tests/process
read -ra flags <<<"$test_flags"

succeeds sh -c 'exec "$0" <&- >&- 2>&-' "$programs/closed_descriptors"
succeeds oshrun -n 2 sh -c 'exec "$0" <&- >&- 2>&-' "$programs/closed_descriptors"
succeeds oshrun -n 2 "$programs/closed_descriptors" closes
succeeds sh -c 'exec oshrun -n 2 "$0" <&- >&- 2>&-' "$build_dir/examples/hello"

succeeds oshrun -n 2 "$programs/blocked_signals"
succeeds oshrun -n 2 "$programs/environment"

succeeds oshrun -n 2 "$programs/fork_handlers"
succeeds cc "${flags[@]}" -DOPENS_LIBRARY "$source_dir/tests/process/fork_handlers.c" -pthread -ldl -o opens
succeeds oshrun -n 2 ./opens "$build_dir/.libs/libhalyard.so"

# LeakSanitizer cannot inspect a process whose main thread is gone.
export ASAN_OPTIONS=detect_leaks=0
succeeds oshrun -n 2 "$programs/main_thread_exits"
# UCX reads /proc/self/net while it closes, which goes with the main thread.
succeeds env -u HALYARD_PES_PER_NODE oshrun -n 2 "$programs/main_thread_exits" first
