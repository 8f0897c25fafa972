# shellcheck shell=bash
# What every test script starts with. `make check` sets the variables below.
set -euo pipefail
: "${source_dir:?}" "${build_dir:?}" "${built_with_cuda:?}" "${built_with_ucx:?}" "${test_flags=}"

PATH=$build_dir/bin:$PATH
script=$(realpath "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*"
    exit 1
}

skip() {
    echo "SKIPPED: $*"
    exit 77
}

# Runs a command, with a time-out. Its output lands in the files out and err.
expect_status() {
    local wanted=$1 status=0
    shift
    echo "+ $*"
    timeout -k 5 "${TEST_SECONDS:-60}" "$@" >out 2>err || status=$?
    # Open MPI says this whenever its child has started the remote shell first, which does no harm.
    sed -i '/^\[.*\] plm:rsh: Warning: setpgid(.*) failed in parent/d' err
    head -c 4000 out err | grep -av '^==>\|^$' || :
    ((status == wanted)) || fail "status $status, not $wanted"
}

succeeds() {
    expect_status 0 "$@"
}

expect_in() {
    grep -aqE -- "$2" "$1" || fail "$1 does not match: $2"
}

# The last command printed exactly one line on standard error, and it matches.
expect_one_message() {
    expect_in err "$1"
    [[ $(wc -l <err) == 1 ]] || fail "more than one message"
}

expect_sorted_output() {
    [[ $(LC_ALL=C sort out) == "$1" ]] || fail "the output should be: $1"
}

# Runs a check in the background, in a folder of its own, six at a time. End with await_asides.
asides=()
aside() {
    local folder=aside-${#asides[@]}
    mkdir -p "$folder"
    (cd "$folder" && "$@") >"$folder/log" 2>&1 </dev/null &
    asides+=($!)
    ((${#asides[@]} < 6)) || await_asides
}

await_asides() {
    local i failures=0
    for i in "${!asides[@]}"; do
        wait "${asides[i]}" || failures=$((failures + 1))
        cat "aside-$i/log"
    done
    asides=()
    ((failures == 0)) || fail "$failures of the checks above"
}

# Runs a check, and goes on if it fails, so that one run shows every failure. End with tally.
failed_checks=0
regardless() {
    local start=$SECONDS
    ("$@") || failed_checks=$((failed_checks + 1))
    echo "took $((SECONDS - start)) s"
}

tally() {
    ((failed_checks == 0)) || fail "$failed_checks of the checks above"
}

# expect_messages COUNT PATTERN: the last command's standard error has so many lines, which all match.
expect_messages() {
    [[ $(grep -acE -- "$2" err) == "$1" && $(wc -l <err) == "$1" ]] ||
        fail "there should be $1 messages, which match: $2"
}

# Waits up to ten seconds for a command to succeed.
eventually() {
    local try
    for ((try = 0; try < 200; try++)); do
        ! "$@" || return 0
        sleep 0.05
    done
    fail "never true: $*"
}

# expect_harm STATUS SECONDS HARM JOB...: once the job prints "ready PID", runs HARM with that
# process. The job must then end within so many seconds.
expect_harm() {
    local job start
    : >out
    expect_status "$1" "${@:4}" </dev/null &
    job=$!
    eventually grep -q '^ready ' out
    start=$SECONDS
    $3 "$(sed -n 's/^ready //p' out)"
    wait "$job" || exit
    ((SECONDS - start <= $2)) || fail "the job took $((SECONDS - start)) s to end"
}

# For a job whose output tells when a PE left it.
milliseconds_since_leaving() {
    echo $(($(date +%s%3N) - $(sed -n 's/^left at //p' out)))
}

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -qs 'Z (zombie)' "/proc/$1/status"
}

# Asks the driver's tool, not Halyard, so that a fault of ours cannot pass for a missing GPU.
need_gpu() {
    $built_with_cuda || skip "built without CUDA"
    [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]] || skip "this machine has no GPU"
}

need_ucx() {
    $built_with_ucx || skip "built without UCX"
}

need_open_mpi() {
    [[ $(mpirun --version 2>&1) == *'Open MPI'* ]] || skip "Open MPI's mpirun is not installed"
    mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null || skip "Open MPI's headers are not installed"
}
mpirun=(mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo --mca pml ob1
    --mca btl 'self,vader')

# Makes ./NAME from tests/interface/NAME.c.
build_mpi_test() {
    local flags
    read -ra flags <<<"$test_flags $(mpicc --showme:compile) $(mpicc --showme:link)"
    succeeds oshcc "$source_dir/tests/interface/$1.c" "${flags[@]}" -o "$1"
}

# Runs a command under a private MPS daemon, which oshrun only lends: the command is no PE.
# shellcheck disable=SC2016
with_mps=(oshrun -n 1 --mps=on --bind-to none
    bash -c 'unset "${!PMIX_@}" OMPI_MCA_schizo CUDA_DEVICE_MAX_CONNECTIONS; exec "$@"' -)

has_unmapped_peers() {
    [[ -n ${HALYARD_PES_PER_NODE-}${HALYARD_GPU_PEERS-} ]]
}

# Starts the script again in that way, so that its jobs need not each start a daemon. With fewer
# connections they start sooner, and several fit in the daemon's pool at once.
use_one_mps_daemon() {
    command -v nvidia-cuda-mps-control >/dev/null || skip "MPS is not installed"
    [[ -z ${has_mps_daemon-} ]] || return 0
    local connections=$1
    # Each PE then has two contexts.
    ! has_unmapped_peers || connections=$((connections > 2 ? connections / 2 : 2))
    has_mps_daemon=1 "${with_mps[@]}" env CUDA_DEVICE_MAX_CONNECTIONS="$connections" bash "$script"
    exit
}

# Makes ./modules, and sets the options that it passes to NVRTC.
build_nvrtc_test() {
    local flags
    read -ra flags <<<"$test_flags"
    oshcc -E -x c - <<<'#include <nvrtc.h>' >/dev/null || skip "NVRTC is not installed"
    succeeds oshcc "${flags[@]}" -Wall -Wextra -Werror "$source_dir/tests/gpu/modules.c" "$@" -lnvrtc -o modules
    read -ra nvrtc_options <<<"-arch=compute_80 $(oshcc --showme:compile)"
}

# Keeps a command away from any MPS daemon that already runs.
without_mps=(env CUDA_MPS_PIPE_DIRECTORY="$scratch")
export without_mps mpirun nvrtc_options
