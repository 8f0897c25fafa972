#!/usr/bin/env bash
# The solver on CPUs: its answers, the files that it takes, and those that it refuses.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/cg.sh
. "$source_dir/tests/support/cg.sh"

export CUDA_VISIBLE_DEVICES=

for npes in 1 2 5; do
    solves 69 oshrun -n "$npes" "$cg" --poisson 20
    expect_in out "^8000 rows, 53600 nonzeros, $npes PEs, mode cpu"
    [[ ! -s err ]] || fail "progress belongs on a terminal"
done
solves 1 oshrun -n 3 "$cg" --poisson 1
scattered 500 3 >scattered.mtx
succeeds "$cg" scattered.mtx
solves "$(figure iterations)" oshrun -n 4 "$cg" scattered.mtx
shows_progress "oshrun -n 2 '$cg' --poisson 60 --repeat $([[ $test_flags == *-fsanitize* ]] && echo 1 || echo 10)"

# ---- One matrix, as people write it.

gives_the_same() {
    cat >variant.mtx
    succeeds oshrun -n 2 "$cg" variant.mtx </dev/null
    [[ $(head -4 out) == "$expected" ]] || fail "the output should start with: $expected"
}
lower=('1 1 4' '2 1 -1' '2 2 5' '3 2 -2' '3 3 6' '4 1 1' '4 4 30')
upper=('1 2 -1' '2 3 -2' '1 4 1')
printf '%s\n' "$banner real symmetric" '4 4 7' "${lower[@]}" >plain.mtx
solves 4 oshrun -n 2 "$cg" plain.mtx
expect_in out '^4 rows, 10 nonzeros'
expected=$(head -4 out)

printf '%s\n' "$banner integer general" '4 4 10' "${upper[@]}" "${lower[@]}" | gives_the_same
printf '%s\n' "$banner real general" '4 4 13' '4 4 10' '3 1 0' "${upper[@]}" "${lower[@]}" '4 4 -10' | gives_the_same
awk 'NR > 2 { print $2, $1, $3; next } 1' plain.mtx | gives_the_same
sed 's/$/\r/' plain.mtx | gives_the_same
tr '\n' '\r' <plain.mtx | gives_the_same
tr '[:lower:] ' '[:upper:]\t' <plain.mtx | gives_the_same
printf '\xef\xbb\xbf%s' "$(tr '[:upper:]' '[:lower:]' <plain.mtx)" | gives_the_same
sed "1a % $(printf '%05000d' 0)\n\n%% 1 2 3
     3,\$s/.*/  & \n\n% a comment/; 4s/ \n/ % another\n/" plain.mtx | gives_the_same
sed '3,$s/$/0.0D-01/; 4s/D/d/; 5s/5.*/+.5E+001/; 6s/-2.*/-0.2+001/' plain.mtx | gives_the_same
printf '%s\n' '%%MatrixMarket matrix array real symmetric' '4 4' 4 -1 0 1 5 -2 0 6 0 30 | gives_the_same
printf '%s\n' '%%MatrixMarket matrix array real general' '4 4' 4 -1 0 1 -1 5 -2 0 0 -2 6 0 1 0 0 30 | gives_the_same
for exponent in e300 e-300; do
    sed "3,\$s/\$/$exponent/" plain.mtx >scaled.mtx
    solves 4 "$cg" scaled.mtx
done

ones=('1 1' '2 2' '3 2' '3 3')
printf '%s\n' "$banner real general" '3 3 5' "${ones[@]/%/ 1}" '2 3 1.0' >ones.mtx
succeeds oshrun -n 2 "$cg" ones.mtx
expect_in out '^iterations +2$'
expected=$(head -4 out)
printf '%s\n' "$banner pattern symmetric" '3 3 4' "${ones[@]}" | gives_the_same

# ---- Mistakes

refused() {
    TEST_SECONDS=20 expect_status 1 oshrun -n 2 "$cg" "${@:2}" </dev/null
    expect_one_message "^cg: PE 0: $1"
}
refused_file() {
    cat >bad.mtx
    refused "bad.mtx$1.*; [a-z]" bad.mtx
}
while IFS='|' read -r edit message; do
    sed "$edit" plain.mtx | refused_file "$message"
done <<'END'
d|: the file is empty
1d|:1: this is no banner
1s/real/complex/|:1: the values are 'complex'
1s/symm/skew-symm/|:1: the matrix is 'skew-symmetric'
1s/coordinate/sparse/|:1: the format is 'sparse'
1s/symmetric/general/|: the matrix is not symmetric
2,$d|:1: the file ends before its sizes
2s/4 4/4 5/|:2: the matrix is 4 by 5
2s/4 4 7/4 4/|:2: these are not the sizes
2s/7/-7/|:2: the number of entries is '-7'
2s/7/99999999999999999999/|:2: the number of entries is '9+'
2s/7/4000000000000/|:2: the header promises 4000000000000 entries, but only [0-9]+ bytes follow
2s/4 4/9000000000000 9000000000000/|:2: 7 entries cannot fill the diagonal
2s/7/6/|:9: the header promises only 6 entries
3s/4/4.00000000/; $d|:8: the file ends after 6 of its 7 entries
3s/4/4.00000000/; $s/ 30//|:9: this is no entry
5s/2 2/5 2/|:5: the row is 5, which is out of range
4s/2 1/2 0/|:4: the column is 0, which is out of range
4s/2 1/2.5 1/|:4: the row is '2.5'
6s/-2/-2,5/|:6: the value is '-2,5'
6s/-2/nan/|:6: the value is 'nan'
6s/-2/1e999/|:6: the value is '1e999'
6s/-2/2-1/|:6: the value is '2-1'
6s/3 2/2 3/|:6: this symmetric file has entries on both sides
END
gzip <plain.mtx | refused_file ':1: this is no banner'
refused 'missing.mtx: No such file' missing.mtx
refused '\.: this is not a plain file' .

indefinite >indefinite.mtx
refused 'breakdown in iteration [0-9]+, .* indefinite' indefinite.mtx
sed '3,$s/ [^ ]*$/ 0/' plain.mtx >zero.mtx
refused 'the matrix is singular' zero.mtx
refused 'no convergence in 5 iterations' --poisson 20 --max-iterations 5
expect_in out '^iterations +5$'
refused 'the matrix is too large' --poisson 5000
refused "--poisson takes a whole number .*, not '2x'" --poisson 2x
refused "--mode takes .*, not 'fast'" --poisson 2 --mode fast
refused '--mode kernel needs a (GPU|build with CUDA)' --poisson 2 --mode kernel
refused 'there is no option --size' --size 2
refused '--tolerance needs a value' --tolerance
refused 'pass either one Matrix Market file or --poisson N'
succeeds oshrun -n 2 "$cg" --help
[[ $(grep -c ^Usage out) == 1 ]] || fail "the help should come once"
