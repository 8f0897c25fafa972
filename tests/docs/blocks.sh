# shellcheck shell=bash
# The code that the manual shows, for programs.sh and tests/gpu/docs.sh. Not a test.
#
# A block marked c is C, and one marked c++ goes to nvcc. One with a main is a program, which
# is compiled as it stands and run. If the next block is a console's, it has the output on 2 PEs.
# One with no main is a fragment, which is compiled after shmemx.h with `long` for TYPE.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

shopt -s nullglob
read -ra flags <<<"$test_flags -Wall -Wextra -Werror"

# Writes PAGE-LINE.c or .cu to the folders programs and fragments, and PAGE-LINE.shown.
extract_blocks() {
    mkdir programs fragments
    awk '
        function finish() {
            if (kind == "console" && program)
                printf "%s", text >(program ".shown")
            program = ""
            if (kind ~ /^(c|c\+\+|cpp|cuda)$/) {
                if (text ~ /(^|\n)int main\(/) {
                    program = "programs/" page "-" start
                } else {
                    gsub(/shmemx_TYPE_/, "shmemx_long_", text)
                    gsub(/TYPE /, "long ", text)
                }
                file = (program ? program : "fragments/" page "-" start) (kind == "c" ? ".c" : ".cu")
                printf "#line %d \"%s.md\"\n%s", start, page, text >file
            } else if (text ~ /#include </) {
                print page ".md:" start ": mark this block as c or c++"
                exit 1
            }
        }
        FNR == 1 { page = FILENAME; gsub(/.*\/|\.md$/, "", page); program = "" }
        /^ *```/ && inside { inside = 0; finish(); next }
        /^ *```/ { inside = 1; kind = substr($1, 4); start = FNR + 1; text = ""; next }
        inside { text = text $0 "\n" }
    ' "$source_dir/README.md" "$source_dir"/docs/*.md
}

# check_as_shown SOURCE LAUNCHER...: on 2 PEs, its executable succeeds and prints what the page shows.
check_as_shown() {
    local program=${1%.*}

    succeeds "${@:2}" -n 2 "$program"
    [[ -e $program.shown ]] || return 0
    expect_in "$program.shown" '^\$ .*oshrun -n 2 '
    expect_sorted_output "$(grep -v '^\$ ' "$program.shown" | LC_ALL=C sort)"
}

check_program() {
    local npes

    check_as_shown "$1" oshrun
    check_as_shown "$1" oshrun --check
    for npes in 1 3; do
        succeeds oshrun -n "$npes" "${1%.*}"
    done
}
