#!/usr/bin/env bash
# The man pages have every option of their tools' help, and groff finds no fault in them.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

options() {
    grep -oE '(^|[[ ("`])--?[[:alpha:]][[:alnum:]:-]*' | sed 's/^[^-]//' | LC_ALL=C sort -u
}

# expect_options TOOL PAGE
expect_options() {
    succeeds "$1" --help
    # The help names the compiler, which may have options of its own.
    sed 's/link with .*, adding//' out | options >in_help || fail "$1's help has no options"
    sed 's/\\f[BIRP]/ /g; s/\\-/-/g' "$source_dir/$2" | options >in_page
    ! grep -vxFf in_page in_help || fail "$2 lacks the options above"
}

for tool in oshcc oshrun oshinfo oshtest; do
    expect_options "$tool" "man/$tool.1"
done
expect_options oshrun docs/launching.md

command -v groff >/dev/null || skip "groff is not installed"
for page in "$source_dir"/man/*.1; do
    succeeds groff -man -ww -z "$page"
    [[ ! -s err ]] || fail "groff has warned of $page"
done
