#!/usr/bin/env bash
# The reference has every shmemx_ and SHMEMX_ name of the library and its headers, and no other.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export LC_ALL=C
reference=$source_dir/docs/reference.md

names() {
    grep -oE '\b(shmemx|SHMEMX)_\w+'
}

# The preprocessor alone can read the parts for CUDA and MPI without either.
: >mpi.h
printf '#include <%s>\n' shmemx.h shmemx_mpi.h halyard/launch.h halyard/device/grouped.cuh >headers.c
oshcc -I. -E -P -dD headers.c >declared
nm -D --defined-only "$build_dir/.libs/libhalyard.so" >exported

# The older spellings and the reduce-scatters have the standard's types, which the page does not list.
cat declared exported | names | sed -E '
    s/^(shmemx_(ctx_)?)[a-z0-9]+_(ibput|ibget|sum_inscan|sum_exscan)$/\1TYPE_\3/
    s/^shmemx_[a-z0-9]+_([a-z]+_reducescatter)$/shmemx_TYPE_\1/
    s/(ibput|ibget)[0-9]+$/\1SIZE/' | sort -u >real
expect_in real '^shmemx_bfloat16_put_block$'

# Spells out the table of families, with the table after it, which says what its words stand for.
families() {
    awk -F ' *[|] *' '
        function spell(list,    words, i, all) {
            for (i = split(list, words, /[`, ]+/); i > 0; i--)
                all = all " " (words[i] in meaning ? meaning[words[i]] : words[i])
            return all
        }
        function say(name) {
            print "shmemx_" name "_on_stream"
            if ($4 == "yes")
                print "shmemx_" name "_warp\nshmemx_" name "_block"
        }
        NR == FNR && $3 == "Stands for" { in_legend = 1; next }
        NR == FNR && !NF { in_legend = 0 }
        NR == FNR && in_legend { meaning[$2] = spell($3) }
        NR != FNR && ($4 == "yes" || $4 == "no") {
            for (i = split(spell($2), family, " "); i > 0; i--) {
                if (family[i] !~ /TYPE|SIZE/)
                    say(family[i])
                else for (j = split(spell(family[i] ~ /TYPE/ ? $3 : "SIZE"), value, " "); j > 0; j--) {
                    name = family[i]
                    sub(/TYPE|SIZE/, value[j], name)
                    say(name)
                }
            }
        }' "$reference" "$reference"
}

{
    names <"$reference" | grep -vE '^shmemx_(NAME.*|mpi)$' | sed -E 's/_TYPE_(.*_on_stream)/_long_\1/'
    families
} | sort -u >documented

diff real documented || fail "docs/reference.md lacks the names marked <, and invents those marked >"
