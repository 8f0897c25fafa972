#!/usr/bin/env bash
# The manual's links lead somewhere, and the README lists every page.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export LC_ALL=C

prose() {
    awk '/^ *```/ { inside = !inside; next } !inside' "$1"
}

# GitHub's rule: lower case, no punctuation, and dashes for blanks.
anchors() {
    prose "$1" | sed -n 's/^#\+ //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd '[:alnum:]_\n-'
}

links=0
for page in "$source_dir/README.md" "$source_dir"/docs/*.md; do
    while IFS='#' read -r path anchor; do
        links=$((links + 1))
        target=$page
        [[ -z $path ]] || target=${page%/*}/$path
        if [[ ! -e $target ]]; then
            echo "${page##*/}: there is no $path"
        elif [[ $anchor ]] && ! grep -qxF -- "$anchor" <<<"$(anchors "$target")"; then
            echo "${page##*/}: ${target##*/} has no heading for #$anchor"
        fi
    done < <(prose "$page" | grep -oE '\]\([^):]+\)' | sed 's/^..//; s/.$//')
    [[ $page == */README.md ]] || grep -q "^| .*(docs/${page##*/})" "$source_dir/README.md" ||
        echo "README.md: the table lacks ${page##*/}"
done >faults

((links > 100)) || fail "only $links links were found"
[[ ! -s faults ]] || fail "$(<faults)"
