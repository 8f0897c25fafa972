#!/usr/bin/env bash
# Waits on the GPU are reported, and however the job ends, none of them stays.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
program=$build_dir/tests/gpu/stuck
export CUDA_MODULE_LOADING=LAZY CUDA_DEVICE_MAX_CONNECTIONS=4 CUDA_MPS_PIPE_DIRECTORY=$scratch
word='waits for the word at GPU heap \+ 8 to be >= 42; it is'

start() {
    mkdir -p tmp
    rm -f go
    : >out
    echo "+ oshrun $*"
    TMPDIR=$PWD/tmp STUCK_JOB=$PWD env --default-signal oshrun --timeout 60 "$@" >out 2>err &
    job=$!
    eventually grep -q '^ready ' out || eventually grep -q '^ready ' out
}

nothing_is_left() {
    ! grep -lsz "^STUCK_JOB=$PWD$" /proc/[0-9]*/environ && [[ -z $(ls -A tmp) ]]
}

ends_with() {
    local status=0
    wait "$job" || status=$?
    cat err
    ((status == $1)) || fail "status $status, not $1"
    eventually nothing_is_left
}

# A report leaves the job as it was.
reports() {
    start -n "$1" --mps="$2" "$program" "$3"
    kill -USR1 "$job"
    eventually grep -q "^halyard: PE $(($1 - 1)): is in no wait" err
    touch go
    ends_with 0
    expect_in err "^halyard: $4"
    ! grep -q 'GPU heap + 0' err || fail "a wait that is over was reported"
}
while read -r npes mps way message; do
    aside reports "$npes" "$mps" "$way" "$message"
done <<EOF
2 off kernel_word               PE 0: shmem_long_wait_until in a kernel: $word 5 \(on PE 0: 0x.*, block
2 off kernel_int                PE 0: shmem_int_wait_until in a kernel: $word -5
3 off kernel_barrier            PEs 0-1: shmem_barrier_all( in a kernel|, block .*): (waits|has waited .* s) for PE 2 to join
3 off stream_word               PEs 0-1: shmemx_long_wait_until_on_stream: $word 5
2 off stream_word_in_memcpy     PE 0: shmemx_long_wait_until_on_stream: $word
2 off kernel_word_foreign       PE 0: CUDA loads a kernel of a file that does not include shmem.h at its first launch
3 off stream_barrier            PEs 0-1: shmemx_barrier_all_on_stream: (waits|has waited .* s) for PE 2 to join
EOF
await_asides

command -v nvidia-cuda-mps-control >/dev/null || skip "MPS is not installed"
while read -r npes way message; do
    reports "$npes" on "$way" "$message" </dev/null
done <<EOF
2 stream_word               PE 0: shmemx_long_wait_until_on_stream: $word 5
2 stream_barrier            PE 0: shmemx_barrier_all_on_stream: (waits|has waited .* s) for PE 1 to join
2 stream_barrier_in_memcpy  PE 0: shmemx_barrier_all_on_stream: (waits|has waited .* s) for (PE 1|its team)
3 stream_barrier            PEs 0-1: shmemx_barrier_all_on_stream: (waits|has waited .* s) for PE 2 to join
EOF

# A kernel may still write a word, so a wait for one only gets a warning.
start -n 2 "$program" early_exit_computing
ends_with 0
start -n 2 "$program" early_exit_kernel_word
eventually grep -q 'PE 1 on .* exited without shmem_finalize; if PEs that still run' err
kill "$job"
ends_with 143

for way in kernel_barrier stream_barrier; do
    start -n 2 "$program" "early_exit_$way"
    ends_with 1
    echo "the job ended after $(milliseconds_since_leaving) ms"
    expect_one_message 'PE 1 on .* exited without shmem_finalize'
done

# Kernels are spinning when the signal arrives.
while read -r victim signal; do
    start -n 3 "$program" kernel_word </dev/null
    since=$(date +%s%3N)
    if [[ $victim == pe ]]; then kill "-$signal" "$(sed -n 's/^ready //p' out)"; else kill "-$signal" "$job"; fi
    ends_with $((128 + $(kill -l "$signal")))
    echo "after SIG$signal to $victim, all was gone in $(($(date +%s%3N) - since)) ms"
done <<'EOF'
pe      KILL
oshrun  INT
oshrun  TERM
oshrun  KILL
EOF
succeeds oshrun -n 2 "$build_dir/examples/ring_cuda"
