#!/usr/bin/env bash
# A graph's trouble comes back as a code and a message, on the PE that has it and on its peers.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES='' SHMEM_SYMMETRIC_SIZE=4M
program=$build_dir/tests/host/graph_errors
declare -A meanings=([argument]='an argument is not valid' [memory]='there is not enough memory'
    [order]='the call does not fit what was called before' [gpu]='there is no GPU'
    [file]='a file cannot be read or written' [callback]='a callback failed')

try() {
    succeeds oshrun -n 4 "$program" "$@" </dev/null
}

expect_lines() {
    [[ $(grep -cE -- "$2" out) == "$1" ]] || fail "there should be $1 lines with: $2"
}

fails_everywhere() {
    try launch "$1"
    expect_one_message "^halyard: PE 1: $3.*; [a-z]"
    expect_lines 1 "^1: ${meanings[$2]}: $3"
    expect_lines 3 '^[023]: another PE failed: shmemx_graph_[a-z_]+: node [0-9] in launch 1: launch 1 has failed on PE 1'
}

for progress in thread caller; do
    export HALYARD_GRAPH_PROGRESS=$progress
    while read -r trouble code message; do
        fails_everywhere "$trouble" "$code" "$message"
    done <<'END'
missing_file file     shmemx_graph_open: node 4 \(input\) in launch 1: cannot open no/such: No such file
full_disk    file     shmemx_graph_write: node 5 in launch 1: cannot write /dev/full: No space left
foreign      argument shmemx_graph_put: node 4: bytes is a value from another graph
END
    try launch callback
    expect_in err '^halyard: PE 1: shmemx_graph_call: node 6 in launch 1: the callback returned 42'
    expect_lines 1 '^1: a callback failed: shmemx_graph_call: node 6 in launch 1'
    expect_lines 3 '^[023]: another PE failed'

    try launch full_arena
    expect_in out "${meanings[memory]}: shmemx_graph_alloc: node 4 in launch 1: no room for 4096 bytes in the graph's arena of 4096, of which 64"
    expect_lines 4 'not enough memory|another PE failed'

    try call change
    expect_one_message '^halyard: PE 1: shmemx_graph_atomic: node 2: the graph has been launched.*; [a-z]'
    expect_lines 1 "^1: ${meanings[order]}: shmemx_graph_atomic: node 2"
done
try call on_stream
expect_one_message '^halyard: PE 1: shmemx_graph_launch_on_stream: with HALYARD_GRAPH_PROGRESS=caller'
expect_lines 1 '^1: there is no background thread'
unset HALYARD_GRAPH_PROGRESS

while read -r trouble code message; do
    fails_everywhere "$trouble" "$code" "$message"
done <<'END'
no_path       argument shmemx_graph_open: node 4 in launch 1: path is NULL
rename        file     shmemx_graph_rename: node 4 in launch 1: cannot rename absent to other: No such file
no_new_path   argument shmemx_graph_rename: node 4 in launch 1: new_path is NULL
wild_file     file     shmemx_graph_size: node 4 in launch 1: cannot measure descriptor -1: Bad file
read_only     file     shmemx_graph_write: node 5 in launch 1: cannot write /dev/full: Bad file
huge_block    memory   shmemx_graph_alloc: node 4 in launch 1: no memory for a private block
huge_freed    memory   shmemx_graph_alloc: node 4 in launch 1: no memory for a private block
pe            argument shmemx_graph_put: node 4 in launch 1: PE -1 is out of range
not_symmetric argument shmemx_graph_get: node 4 in launch 1: source 0x.* is not symmetric
past_arena    argument shmemx_graph_put: node 4 in launch 1: dest 0x.* runs past the end of the graph's arena
misaligned    argument shmemx_graph_atomic: node 4 in launch 1: addr 0x.* is misaligned
no_params     argument shmemx_graph_launch: params is NULL in launch 1
all_as_value  argument shmemx_graph_offset: node 4: base is SHMEMX_ALL
cmp           argument shmemx_graph_wait_until: node 4: cmp 77 is not a comparison
sig_op        argument shmemx_graph_put_signal: node 4: sig_op 77 is not a signal operator
op            argument shmemx_graph_atomic: node 4: 2 is not an operator
kind          argument shmemx_graph_alloc: node 4: kind 0 is not a kind of block
index         argument shmemx_graph_param: node 4: index 4294967295 is too large
no_function   argument shmemx_graph_call: node 4: fn is NULL
free_constant argument shmemx_graph_free: node 4: addr is not a block
free_twice    argument shmemx_graph_free: node 5: the block of node 0 is freed twice
END

# Members that differ. Which of them notices first is open.
while read -r trouble message; do
    try launch "$trouble"
    expect_in err "^halyard: PE [0-3]: shmemx_graph_[a-z]+: node [0-9] in launch 1: $message.*; [a-z]"
done <<'END'
other_root it is a broadcast of 800 bytes from root [01], but on PE . a broadcast of 800 bytes from root [01]
other_kind it is a (sync|broadcast.*), but on PE . a (sync|broadcast)
other_size it is an allocation of [89] bytes.* but on PE . an allocation of [89] bytes
fewer      this PE's graph has 3 collective nodes, but that of PE 1 has 2
no_launch  PE 1 is done with the graph after 0 launches
END

while read -r trouble code message; do
    try call "$trouble"
    expect_one_message "^halyard: PE 1: $message.*; [a-z]"
    expect_lines 1 "^1: ${meanings[$code]}"
done <<'END'
wait_first   order    shmemx_graph_wait: the graph has not been launched
wait_foreign argument shmemx_graph_wait: value is a value from another graph
on_stream    gpu      shmemx_graph_launch_on_stream: .*GPU
dot          file     shmemx_graph_dot: cannot write the graph: No space left
invalid      argument shmemx_graph_launch: graph .* was destroyed or never created
END

try launch own_graph
expect_in err 'PE 1: shmemx_graph_wait: a callback asks about its own graph'
expect_status 7 oshrun -n 4 "$program" launch exit
expect_status 1 oshrun -n 4 "$program" launch exit_0
expect_in err "PE 1: exit: a graph's callback ends this PE"
expect_lines 3 'another PE failed'

try graph no_room
expect_one_message '^halyard: PE 0: shmemx_graph_create: no room for'
expect_lines 4 "${meanings[memory]}"
try graph no_gpu
expect_one_message '^halyard: PE 0: shmemx_graph_create: no GPU'
expect_lines 4 "${meanings[gpu]}"

while read -r trouble message; do
    expect_status 1 oshrun -n 3 "$program" graph "$trouble" </dev/null
    expect_one_message "^halyard: PE [0-2]: $message.*; [a-z]"
done <<'END'
other_arena   shmemx_graph_create: PE . makes a graph
destroy_other shmemx_graph_destroy: PE . destroys
team_first    shmemx_graph_destroy: the graph's team has been destroyed
destroyed     shmemx_graph_sync: graph .* was destroyed
END
