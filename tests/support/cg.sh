# shellcheck shell=bash
# What the tests of examples/cg share. It follows common.sh.
export cg=${build_dir:?}/examples/cg/cg
banner='%%MatrixMarket matrix coordinate'

figure() {
    sed -n "s/^$1  *\([^ ]*\).*/\1/p" out
}

# holds CONDITION: in awk's words.
holds() {
    awk "BEGIN { exit !($1) }" || fail "not true: $1"
}

# solves ITERATIONS COMMAND...: rounding may change the count a little.
solves() {
    succeeds "${@:2}"
    holds "($(figure iterations) - $1) ^ 2 <= (1 + $1 / 50) ^ 2"
    holds "$(figure 'true residual') < 1.1e-8 && $(figure 'largest error') < 1e-4"
    holds "$(figure 'time per iteration') > 0"
}

# scattered ROWS LINKS: a symmetric file with links between any rows, and a full first column.
scattered() {
    awk -v rows="$1" -v links="$2" -v banner="$banner" 'BEGIN {
        print banner, "real symmetric"
        print rows, rows, rows + (rows - 1) * (links + 1)
        print 1, 1, 4 * rows
        for (i = 2; i <= rows; i++) {
            print i, 1, -0.25
            for (k = 1; k <= links; k++) {
                j = 1 + (i * 7919 * k + k * k * 104729) % 1000003 % (i - 1)
                print i, j, -1
                degree[j]++
            }
        }
        for (i = 2; i <= rows; i++)
            print i, i, degree[i] + links + 0.5
    }'
}

indefinite() {
    printf '%s\n' "$banner real general" '3 3 3' '1 1 4' '2 2 -1' '3 3 3'
}

# shows_progress COMMAND: it runs for over a second, on a terminal of script's.
shows_progress() {
    succeeds script -qec "$1" /dev/null </dev/null
    expect_in out 'iteration [0-9]+, residual [0-9.]+e'
}
