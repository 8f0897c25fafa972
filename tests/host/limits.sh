#!/usr/bin/env bash
# Jobs run with little to spare: few cores, few addresses, and no memory for what they do not touch.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

[[ $test_flags != *-fsanitize* ]] || skip "a sanitizer has its own needs for memory"
host=$build_dir/tests/host
read -ra cores < <(awk '/^Cpus_allowed_list/ { gsub(/[-,]/, " "); print $2, $3 }' /proc/self/status)

succeeds taskset -c "${cores[0]},${cores[-1]}" oshrun -n 256 "$build_dir/examples/ring"
expect_in out ': right'

succeeds bash -c 'ulimit -v 1500000 && exec "$@"' - oshrun -n 3 "$host/exchanges" host

# The program has a static array of 2 GiB.
read -ra flags <<<"$test_flags"
[[ $(uname -m) != x86_64 ]] || flags+=(-mcmodel=medium)
succeeds oshcc "${flags[@]}" "$source_dir/tests/host/idle.c" -o idle
succeeds oshrun -n 2 ./idle
read -r kibibytes of_files percent <out
((kibibytes - of_files < 4 << 10)) || fail "an idle PE holds $((kibibytes - of_files)) KiB of its own"
# UCX's libraries add some 3 MiB, which vary with the page cache.
[[ ${HALYARD_PES_PER_NODE-} == 1 ]] || ((kibibytes < 10 << 10)) || fail "an idle PE holds $kibibytes KiB"
((percent < 30)) || fail "a long wait takes $percent% of a core"

# With too few addresses to map every PE's copy, the owners serve it.
succeeds bash -c 'ulimit -v 5000000 && exec "$@"' - oshrun -n 3 ./idle
