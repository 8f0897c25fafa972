#!/usr/bin/env bash
# oshrun --profile counts what a job did, changes nothing of it, and says when it has no profile.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

command -v python3 >/dev/null || skip "python3 is not installed"
export LC_ALL=C ASAN_OPTIONS=detect_leaks=0
workload=$build_dir/tests/profile/workload
library=$build_dir/.libs/libhalyard-profile.so
files=(python3 "$source_dir/tests/profile/files.py")
read -ra flags <<<"$test_flags"

expect_row() {
    expect_in err "^$1 +$2 +$3 +[0-9.]+ [num]?s "
}

succeeds oshrun -n 2 "$workload" forks
[[ ! -s err && ! -e halyard-profile ]] || fail "there is a profile that nobody asked for"

hostile=$'<b>&amp;</code><script>alert("\'\\")</script> é'
succeeds oshrun -n 4 --profile "$workload" known "$hostile" $'\xff\n\x01'
[[ ! -s out ]] || fail "the program's output should be its own"
expect_row shmem_long_put 404 '12.7 KiB'
expect_row shmem_getmem 40 '39.1 KiB'
expect_row shmem_ibput32 4 '96 B'
expect_row shmem_long_p 4 '32 B'
expect_row shmem_long_sum_reduce 4 '224 B'
expect_row shmemx_sf_bcast_begin 4 '192 B'
expect_row shmemx_sf_create 4 -
expect_in err 'inside kernels are not counted'
grep -A1 'waits least' err | grep -q '^  PE 1 ' || fail "PE 1 was late, so it waits least"
grep -A1 'wait most' err | grep -q 'most in shmem_barrier_all' || fail "the others wait in the barrier"
succeeds env LC_ALL=C.UTF-8 "${files[@]}" known 4 halyard-profile "$hostile ???"

# More PEs than the map has rows.
if [[ -z ${HALYARD_PES_PER_NODE-} && $test_flags != *sanitize* ]]; then
    succeeds oshrun -n 67 --profile=many "$workload" known
    succeeds "${files[@]}" known 67 many
fi

succeeds oshrun -n 2 --profile='new/deep folder/' "$workload" long_run
expect_row shmem_long_p 4000000 '30.5 MiB'
expect_in err 'longest calls: 65536 of 4000006'
succeeds "${files[@]}" long_run 2 'new/deep folder'

succeeds oshrun -n 2 --profile "$workload" threads
expect_row shmem_long_atomic_inc 40000 '312 KiB'
! grep 'no profile' err || fail "the second profile in a folder went unnoticed"
succeeds "${files[@]}" threads 2 halyard-profile

succeeds oshrun -n 2 --profile "$workload" restarts
expect_row shmem_long_p 6 '48 B'
[[ $(grep -c '^Halyard profile' err) == 2 ]] || fail "only an outermost finalize prints"
succeeds oshrun -n 2 --profile "$workload" start_pes
expect_row shmem_long_p 6 '48 B'
succeeds oshrun -n 3 --profile "$workload" one_returns
expect_row shmem_finalize 2 -
succeeds oshrun -n 2 --profile "$workload" leaves_graph
expect_in err 'PE 1 is done with the graph'
succeeds oshrun -n 2 --profile --check "$workload" forks
[[ $(grep -c '^Halyard profile\|^halyard:' err) == 1 ]] || fail "there should be one profile, and no warning"
succeeds oshrun -n 2 --profile -x SHMEM_SYMMETRIC_SIZE=8M "$workload" fills_heap
expect_in err '^Wrote .*/profile.html'

# Results stay right, through a script too.
for test in atomics forests graphs reductions strided; do
    succeeds oshrun -n 2 --profile env "$build_dir/tests/host/$test" host
    expect_in err '^Wrote'
done

cp halyard-profile/profile.html earlier.html
expect_status 7 oshrun -n 2 --profile "$workload" exits
expect_one_message 'oshrun: this job wrote no profile in .*; .* must reach shmem_finalize'
succeeds oshrun -n 1 --profile=. touch other_file
expect_one_message 'wrote no profile .* shared libhalyard'
succeeds oshrun -n 2 --profile env HALYARD_PROFILE_DIR=/proc/none "$workload" forks
expect_in err '^halyard: PE 0: --profile: cannot write /proc/none/profile.html on .*; name another'
cmp halyard-profile/profile.html earlier.html || fail "the earlier profile was lost"
expect_status 2 oshrun -n 1 --profile=earlier.html true
expect_one_message 'cannot write in .*earlier.html: Not a directory; name another folder'
expect_status 2 oshrun -n 1 --profile= true
expect_one_message 'names no folder'
succeeds env HOME="$scratch" oshrun -n 1 '--profile=~/at_home' "$workload" forks
[[ -s at_home/trace.json ]] || fail "the tilde should stand for the home folder"

# A plug-in's libraries are out of the loader's sight.
succeeds oshcc "${flags[@]}" -shared -fPIC -Dmain=run "$source_dir/examples/hello.c" -o plugin.so
cat >host.c <<'END'
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "run"))(); }
END
succeeds oshcc "${flags[@]}" -Wl,--as-needed host.c -ldl -o host
succeeds oshrun -n 2 --profile ./host
expect_row shmem_finalize 2 -

# Only the routines that merely answer a question, or never return, have no wrapper. NVSHMEM's call those
# that have one.
names() {
    nm -D --defined-only --without-symbol-versions "$1" | awk '{ print $3 }' | sort
}
comm -3 <(names "$library" | grep -v ^halyard_) <(names "$build_dir/.libs/libhalyard.so" | grep -v '^p\|^halyard_\|^HALYARD\|^nvshmem') >unwrapped
! grep -vE '^\s.*(_pes?|accessible|_ptr|_get_(config|team|name|version)|exit|error|available|_inv|_query_.*|session_.*|flush.*|_(to|from)int|gpu_state)$' unwrapped ||
    fail "those routines have no wrapper, or are none"

# NVTX ranges, as a profiler's library gets them.
if $built_with_cuda; then
    succeeds oshcc "${flags[@]}" -shared -fPIC -Wall -Werror "$source_dir/tests/profile/listener.c" -o listener.so
    rm -r halyard-profile
    succeeds env NVTX_INJECTION64_PATH="$scratch/listener.so" oshrun -n 1 "$workload" known
    [[ $(grep -c '^Halyard: shmem_long_put$' out) == 101 ]] || fail "each put should be a range"
    expect_in out '^Halyard: shmem_finalize$'
    ! grep shmem_int_p out || fail "shmem_pcontrol should switch ranges off"
    [[ ! -s err && ! -e halyard-profile ]] || fail "ranges alone make no profile"
fi
