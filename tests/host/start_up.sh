#!/usr/bin/env bash
# A job that cannot start says why, and says it once.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
hello=$build_dir/examples/hello
read -ra flags <<<"$test_flags"

# A sanitizer needs descriptors of its own.
if [[ $test_flags != *-fsanitize* ]]; then
    ran=0
    for limit in {5..48}; do
        status=0
        # shellcheck disable=SC2016
        timeout -k 5 60 oshrun -n 4 bash -c 'ulimit -n "$1" && exec "$0"' "$hello" "$limit" >out 2>err || status=$?
        echo "with $limit descriptors: status $status" && cat err
        ((status == 0)) || expect_one_message '^halyard: PE .*ulimit -n'
        cat err >>refusals
        ((status == 0 ? ++ran < 3 : status == 1)) || break
    done
    ((ran == 3)) || fail "the job should run with enough descriptors, or else end with status 1"
    [[ ${HALYARD_PES_PER_NODE-} != [12] ]] || expect_in refusals 'than the 10 that the network needs'

    # What it asks for is enough, also when it inherits many.
    for inherited in 0 20; do
        for ((i = 0; i < inherited; i++)); do
            # shellcheck disable=SC2034
            exec {spare}</dev/null
        done
        expect_status 1 bash -c 'ulimit -n 64 && exec "$@"' - oshrun -n 100 "$hello"
        expect_one_message '^halyard: oshrun: -n 100 needs [0-9]+ descriptors, but the limit on open files is 64; '
        needed=$(grep -oE 'needs [0-9]+' err | cut -c7-)
        # shellcheck disable=SC2016
        succeeds bash -c 'ulimit -n "$0" && exec "$@"' "$needed" oshrun -n 100 "$hello"
    done
fi

mkdir broken
touch broken/libucp.so.0
expect_status 1 oshrun -n 4 env HALYARD_PES_PER_NODE=2 LD_LIBRARY_PATH="$scratch/broken:${LD_LIBRARY_PATH-}" "$hello"
expect_one_message 'shmem_init: .* several nodes.*, but (UCX cannot be loaded .*libucp|this Halyard was built without UCX)'

# The GPU is optional.
mv broken/libucp.so.0 broken/libcuda.so.1
succeeds oshrun -n 4 env LD_LIBRARY_PATH="$scratch/broken:${LD_LIBRARY_PATH-}" "$build_dir/tests/host/misuse" no_gpu
expect_one_message 'shmemx_space_malloc: no GPU: .*(libcuda|without CUDA)'

mkdir -p newer/halyard
sed 's/\(define HALYARD_INTERFACE\) .*/\1 99u/' "$source_dir/include/halyard/interface.h" >newer/halyard/interface.h
succeeds oshcc "${flags[@]}" -include newer/halyard/interface.h "$source_dir/examples/hello.c" -o too_new
expect_status 1 oshrun -n 4 ./too_new
expect_one_message 'compiled with the headers of a newer Halyard \(interface 99\) than this library'

# The loader's complaint of a routine that the library lacks.
echo 'void shmemx_to_come(void); int main(void) { shmemx_to_come(); }' >to_come.c
echo 'void shmemx_to_come(void) {}' >library.c
succeeds cc -shared -fPIC library.c -o libnewer.so
succeeds cc to_come.c ./libnewer.so -o to_come
succeeds cc -shared -fPIC -Dshmemx_to_come=other library.c -o libnewer.so
expect_status 127 oshrun -n 8 ./to_come
[[ $(grep -c 'undefined symbol: shmemx_to_come' err) == 1 ]] || fail "the loader should report the symbol once"

expect_status 1 env TMPDIR="$scratch/absent" oshrun -n 4 "$hello"
expect_one_message 'cannot make the folder .*; set TMPDIR'
