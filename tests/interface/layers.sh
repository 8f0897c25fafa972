#!/usr/bin/env bash
# Includes and calls point down the table of layers in docs/architecture.md, no files call each other
# in a circle, and installed headers include only each other.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

declare -A row_of
row=0
while read -r folders; do
    row=$((row + 1))
    for folder in $folders; do row_of[$folder]=$row; done
done < <(sed -n '/^## Layers/,/^## [^L]/s/^| \(`[^|]*\)|.*/\1/p' "$source_dir/docs/architecture.md" | tr -d '`,')
((row > 5)) || fail "the table of layers was not found"

# Sets `layer` to the folder of the table that holds a file.
find_layer() {
    layer=$1
    until [[ ${row_of[$layer]-} ]]; do
        [[ $layer == */* ]] || fail "$1 is in no layer"
        layer=${layer%/*}
    done
}

# expect_downwards FILE VERB FILE
expect_downwards() {
    find_layer "$1"
    local own=$layer
    find_layer "$3"
    [[ $layer == "$own" ]] || ((row_of[$layer] > row_of[$own])) || fail "$*"
}

# Prints "FILE TYPE SYMBOL" for the objects whose names have the prefix, by their source files.
list_symbols() {
    local file object
    while read -r file; do
        object=$1-$(basename "$file" .c).o
        for object in "$build_dir/${file%/*}"/{.libs/,}"$object"; do
            [[ -e $object ]] || continue
            nm --extern-only --format=posix "$object" | awk -v file="$file" '{ print file, $2, $1 }'
            break
        done
    done < <(find src transports tools -name '*.c')
}

# check_calls PREFIX LEAST: a use of a variable counts as a call.
check_calls() {
    local caller callee
    list_symbols "$1" | awk '
        $2 == "U" { uses[$1, $3] }
        $2 !~ /^[Uvw]$/ { file_of[$3] = $1 }
        END {
            for (use in uses)
                if (split(use, pair, SUBSEP) && pair[2] in file_of)
                    print pair[1], file_of[pair[2]]
        }' | sort -u >"$scratch/calls"
    (($(wc -l <"$scratch/calls") >= $2)) || fail "fewer than $2 calls were found between the objects of $1"
    tsort "$scratch/calls" >/dev/null || fail "these files call each other in a circle"
    while read -r caller callee; do expect_downwards "$caller" calls "$callee"; done <"$scratch/calls"
}

cd "$source_dir"
count=0
while IFS=: read -r file header; do
    for folder in "${file%/*}" src transports device; do
        [[ ! -e $folder/$header ]] || break
    done
    [[ -e $folder/$header ]] || fail "$file includes $header, which was not found"
    expect_downwards "$file" includes "$folder/$header"
    count=$((count + 1))
done < <(grep -r --include='*.[ch]' --include='*.cu*' '^#include "' src transports device/{kernels,include} tools | tr -d '"' | sed 's/#include //')
((count > 500)) || fail "only $count includes were found"

! grep -r '^#include "[^.]' include/*.h include/halyard device/include || fail "those are not installed"

check_calls hy 300
check_calls oshrun 30
[[ ! -e $build_dir/.libs/libhalyard-profile.so ]] || check_calls profile 10
