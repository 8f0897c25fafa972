#!/usr/bin/env bash
# Each mistake gives one message, which names the PE, the call, the cause and the fix.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
program=$build_dir/tests/host/misuse

while read -r mistake message; do
    expect_status 1 oshrun -n 3 "$program" "$mistake" </dev/null
    expect_one_message "^halyard: PE [0-2]: $message.*; [a-z]"
done <<'EOF'
pe_too_high         shmem_long_p: PE 3 is out of range
pe_negative         shmem_long_atomic_inc: PE -1 is out of range
stack_dest          shmem_long_put: dest 0x[0-9a-f]+ \(8 bytes\) is not symmetric
stack_source        shmem_long_g: source 0x.* is not symmetric
stack_signal        shmem_putmem_signal: sig_addr 0x.* is not symmetric
stack_wait          shmem_long_wait_until: the variable at 0x.* is not symmetric
past_end            shmem_long_get: source 0x.* runs past the end of the host heap
just_past_end       shmem_putmem: dest 0x.* runs past the end of the host heap
overflow            shmem_long_put: dest 0x.* runs past the end of the host heap
null_source         shmem_putmem: source is NULL
null_result         shmem_ctx_create: ctx is NULL
misaligned          shmem_int_atomic_inc: dest 0x.* is misaligned
comparison          shmem_long_test: cmp 77 is not a comparison
signal_op           shmem_putmem_signal: sig_op 1 is not a signal operator
dead_context        shmem_ctx_long_p: context 0x.* was destroyed
stream_without_gpu  shmemx_barrier_all_on_stream: no GPU
old_layout          loading device code: a .cu file was compiled for device layout
const_dest          shmem_long_p: dest 0x.* is read-only
stride              shmem_long_iput: the strides dst 0 and sst 1 are too small
block_stride        shmem_long_ibget: the strides dst 2 and sst -3 are too small
stride_past_end     shmem_long_iput: dest 0x.* runs past the end of the host heap
stack_ivars         shmem_long_test_any: ivars 0x.* is not symmetric
null_indices        shmem_long_test_some: indices is NULL
stack_lock          shmem_set_lock: lock 0x.* is not symmetric
free_lock           shmem_clear_lock: nobody holds the lock at 0x
quiet_pe            shmem_pe_quiet: PE 9 is out of range
team_pe             shmem_ctx_long_p: PE 1 is out of range
dead_team           shmem_team_sync: team 0x.* was destroyed
orphan_context      shmem_ctx_quiet: context 0x.* was destroyed
destroy_world       shmem_team_destroy: a predefined team cannot be destroyed
config_mask         shmem_team_get_config: config_mask 0x6 has unknown bits
other_split         shmem_team_split_strided: .*splits off a team with start [12], stride 1 and size 1
root                shmem_long_broadcast: PE_root 3 is out of range
other_root          shmem_long_broadcast: .*PE 1 broadcasts 8 bytes from root 1
other_operation     shmem_long_m.._reduce: .*PE 1 takes the maximum of 1 signed elements
overlap             shmem_long_sum_reduce: dest 0x.* overlap in part
null_sum            shmem_long_sum_reduce: dest is NULL
sum_past_end        shmem_long_sum_reduce: dest 0x.* runs past the end of the host heap
sum_overflows       shmem_long_sum_reduce: dest 0x.* would be larger than any memory
const_sum           shmem_char_sum_reduce: dest 0x.* is read-only
other_scatter       shmemx?_long_sum_reduce.*PE 1 sums 2 signed elements of 8 bytes for each PE, in a reduce-scatter
dest_too_small      shmemx_alltoallv: 4 elements would arrive, 2 of them from PE 1, but dest_nelems is 3
other_element       shmemx_alltoallv: .*PE 1 exchanges varying numbers of elements of 4 bytes
no_element          shmemx_alltoallv: element_bytes is 0
null_counts         shmemx_alltoallv: counts is NULL
negative_counts     shmemx_alltoallv: the counts add up to more than any memory holds
bad_set             shmem_barrier: PE_start 0, logPE_stride 1 and PE_size 3 do not name PEs
outside_set         shmem_barrier: this PE is not in the active set
stack_psync         shmem_barrier: pSync 0x.* is not symmetric
negative_count      shmem_long_sum_to_all: nreduce -1 is negative
invalid_team        shmem_team_sync: .* is not a team
double_free         shmem_free: 0x.* is not a live symmetric block
free_inside         shmem_free: 0x.* is not a live symmetric block
free_wild           shmem_realloc: 0x.* is not a live symmetric block
other_block         shmem_free: .*PE 1 frees the block at offset 64 of the host heap
alignment           shmem_align: .*PE 1 is in a barrier
space               shmemx_space_malloc: 7 is not a space
other_size          shmem_malloc: .*PE 1 allocates 200 bytes of the host heap
other_count         shmem_long_sum_reduce: .*PE 1 sums 2 signed elements of 8 bytes
other_call          shmem_(free|barrier_all): .*PE 1 frees the block at offset 0 of the host heap
before_init         shmem_long_p: called before shmem_init
after_finalize      shmem_barrier_all: called after shmem_finalize
EOF

expect_status 1 "$program" pe_too_high
expect_one_message '^halyard: PE 0: shmem_long_p: PE 1 is out of range; pass a number from 0 to 0$'

for _ in {1..30}; do
    expect_status 1 oshrun -n 1 "$program" beside_a_waiter
    expect_one_message 'shmem_long_p: PE -1 is out of range'
done

succeeds oshrun -n 3 "$program" bad_split
expect_one_message 'shmem_team_split_strided: start 1, stride 2 and size 2 do not name .*; keep'

while read -r mistake message; do
    succeeds oshrun -n 3 "$program" "$mistake" </dev/null
    expect_one_message "^halyard: $message"
done <<'END'
list_out_of_range PE 2: shmemx_team_create: pes.0. is -1, which is no PE of the job; keep them all from 0 to 2
list_repeats      PE 1: shmemx_team_create: PE 2 is in the list twice; name
not_listed        PE 1: shmemx_team_create: this PE is not among the 2 in the list; call
END

succeeds oshrun -n 3 "$program" no_gpu
expect_one_message '^halyard: PE 0: shmemx_space_malloc: no GPU: .*SHMEMX_SPACE_HOST'

expect_status 1 env PMI_SIZE=4 "$program" none
expect_one_message 'shmem_init: the launcher started 4 processes .* but offers no PMIx'

while read -r mistake message; do
    expect_status 1 "$program" "$mistake" </dev/null
    expect_one_message "shmemx_init_attr: $message.*; [a-z]"
done <<'EOF'
attr_size       attr->size 0 is too small
attr_pe         there is no PE 1 in a job of 1
attr_allgather  attr->allgather is NULL
EOF
