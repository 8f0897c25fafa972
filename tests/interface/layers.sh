#!/usr/bin/env bash
# Includes point down the table of layers in docs/architecture.md, and the headers' stay among them.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

declare -A row_of
row=0
while read -r folders; do
    row=$((row + 1))
    for folder in $folders; do row_of[$folder]=$row; done
done < <(sed -n '/^## Layers/,/^## Start/s/^| \(`[^|]*\)|.*/\1/p' "$source_dir/docs/architecture.md" | tr -d '`,')
((row > 5)) || fail "the table of layers was not found"

# Sets `layer` to the folder of the table that holds a file.
find_layer() {
    layer=$1
    until [[ ${row_of[$layer]-} ]]; do
        [[ $layer == */* ]] || fail "$1 is in no layer"
        layer=${layer%/*}
    done
}

cd "$source_dir"
count=0
while IFS=: read -r file header; do
    find_layer "$file"
    own=$layer
    for folder in "${file%/*}" src transports device; do
        [[ ! -e $folder/$header ]] || break
    done
    [[ -e $folder/$header ]] || fail "$file includes $header, which was not found"
    find_layer "$folder/$header"
    [[ $layer == "$own" ]] || ((row_of[$layer] > row_of[$own])) || fail "$file includes $folder/$header"
    count=$((count + 1))
done < <(grep -r --include='*.[ch]' --include='*.cu*' '^#include "' src transports device/{kernels,include} tools | tr -d '"' | sed 's/#include //')
((count > 500)) || fail "only $count includes were found"

! grep -r '^#include "[^.]' include/*.h include/halyard device/include || fail "those are not installed"
