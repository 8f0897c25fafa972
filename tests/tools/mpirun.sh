#!/usr/bin/env bash
# The same programs run under Open MPI's launcher, and others use MPI too, under both launchers.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_open_mpi

succeeds "${mpirun[@]}" -n 3 "$build_dir/examples/ring"
expect_in out 'from 3 PEs as 3: right'
succeeds "${mpirun[@]}" -n 2 "$build_dir/examples/jacobi/cpu" 64 20
expect_in out '2 PEs.*matches the serial solution'
succeeds "${mpirun[@]}" -n 2 "$build_dir/tests/host/lifecycle" host
expect_status 7 "${mpirun[@]}" -n 2 "$build_dir/tests/host/termination" global_exit

expect_status 124 "${mpirun[@]}" -n 3 -x HALYARD_TIMEOUT=2 "$build_dir/tests/host/stuck" deserts_word_beside_work
expect_in err '^halyard: PE 0: shmem_long_wait_until: has waited'
expect_status 1 "${mpirun[@]}" -n 3 "$build_dir/tests/host/stuck" deserts_word
expect_in err 'PE 2 on .* exited without shmem_finalize'

succeeds env OMPI_MCA_oob_tcp_if_include=lo oshrun --launcher mpirun -n 2 --tag-output "$build_dir/examples/hello"
expect_in out '^\[.*1\].*Hello from PE 1'

export ASAN_OPTIONS=detect_leaks=0
succeeds env OMPI_MCA_oob_tcp_if_include=lo oshrun --launcher mpirun -n 2 --profile "$build_dir/examples/hello"
expect_in halyard-profile/profile.html '2 PEs'

build_mpi_test from_mpi
build_mpi_test with_mpi

with_mpi() {
    succeeds "$@" -n 5 ./from_mpi nests
    expect_sorted_output $'2 PEs: ranks add up to 4\n3 PEs: ranks add up to 6'
    [[ $(grep -c 'shmemx_init_attr: the library is already running' err) == 6 ]] ||
        fail "each group that is refused should get one line"
    succeeds "$@" -n 3 ./with_mpi mpi_first
    succeeds "$@" -n 3 ./with_mpi shmem_first
}
with_mpi "${mpirun[@]}"
with_mpi oshrun -x OMPI_MCA_pml=ob1 -x OMPI_MCA_btl=self,vader

# Each of the two jobs has a profile of its own.
succeeds oshrun -n 5 --profile=both ./from_mpi
[[ $(cat both/profile*.html | grep -o '<br>[0-9] PEs' | sort | xargs) == '<br>2 PEs <br>3 PEs' ]] ||
    fail "there should be two pages"
