#!/usr/bin/env bash
# A mistake with a forest gives one message and, unless it ends the job, a code, and harms nothing.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES='' SHMEM_SYMMETRIC_SIZE=4M
program=$build_dir/tests/host/forest_errors
declare -A meanings=([argument]='an argument is not valid' [memory]='there is not enough memory'
    [order]='the call does not fit what was called before' [gpu]='there is no GPU')

while read -r moment mistake code message; do
    meaning=${meanings[$code]}
    succeeds oshrun -n 3 "$program" "$moment" "$mistake" </dev/null
    expect_one_message "^halyard: PE $message.*; [a-z]"
    [[ $moment != create ]] || meaning+=$'\n'$meaning$'\n'$meaning
    expect_sorted_output "$meaning"
done <<'END'
create root_index       argument 2: shmemx_sf_create: leaf 3 names root 5 of PE 0, which has only 5 roots
create root_negative    argument 2: shmemx_sf_create: leaf 3 names root -1 of PE 0
create root_pe          argument 2: shmemx_sf_create: leaf 2 names a root on PE 3, which is out of range
create root_pe_negative argument 2: shmemx_sf_create: leaf 2 names a root on PE -1, which is out of range
create same_place       argument 2: shmemx_sf_create: leaves 1 and 4 are both at index 1
create negative_place   argument 2: shmemx_sf_create: leaf 4 is at index -1
create no_roots         argument 2: shmemx_sf_create: root_of_leaf is NULL
create no_unit          argument 0: shmemx_sf_create: max_unit_bytes is 0
create huge_unit        argument 0: shmemx_sf_create: 5 roots and 5 leaves of .* more than memory can hold
create no_room          memory   0: shmemx_sf_create: no room for [0-9]+ bytes among the 8388608
create no_gpu           gpu      0: shmemx_sf_create: no GPU
before invalid          argument 0: shmemx_sf_bcast_begin: forest .* was destroyed or never created
before type             argument 0: shmemx_sf_bcast_begin: 65 is not a type
before op               argument 0: shmemx_sf_bcast_begin: 0 is not an operator
before real_bits        argument 0: shmemx_sf_bcast_begin: SHMEMX_TYPE_DOUBLE has no SHMEMX_OP_XOR
before fetch            argument 0: shmemx_sf_bcast_begin: SHMEMX_OP_FETCH would do nothing
before wide             argument 0: shmemx_sf_bcast_begin: 2 elements of 8 bytes exceed the forest's largest unit
before no_array         argument 0: shmemx_sf_bcast_begin: roots is NULL
before no_old           argument 0: shmemx_sf_fetch_op_begin: old is NULL
before misaligned       argument 0: shmemx_sf_bcast_begin: leaves 0x.* is misaligned
before on_stream        argument 0: shmemx_sf_bcast_begin_on_stream: the forest is for host memory
before end              order    0: shmemx_sf_end: the forest has no open exchange
during begin            order    0: shmemx_sf_bcast_begin: the exchange that shmemx_sf_bcast_begin began is still open
during stream_end       order    0: shmemx_sf_end_on_stream: shmemx_sf_bcast_begin began the exchange
END

while read -r moment mistake message; do
    expect_status 1 oshrun -n 3 "$program" "$moment" "$mistake" </dev/null
    expect_one_message "^halyard: PE [0-2]: $message.*; [a-z]"
done <<'END'
create other_unit    shmemx_sf_create: PE . makes a forest in space 0, for units of up to (8|16) bytes, but
never  other_type    shmemx_sf_end: PE . sent units of (4|8) bytes, but this PE's have (8|4)
never  open_destroy  shmemx_sf_destroy: the exchange that shmemx_sf_bcast_begin began is still open
never  destroy_twice shmemx_sf_destroy: forest .* was destroyed
END

succeeds oshrun -n 8 "$program" never large
