#!/usr/bin/env bash
# oshrun adds nothing to the PEs' output, and holds none of their binary data back.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=

# Each PE waits until the bytes of those before it have arrived.
{ printf '\0\n\r\n' && head -c 99995 /dev/urandom && printf x; } >data
cat data data data >wanted
cat >in_turn <<'EOF'
until [ "$(wc -c <"$1")" -ge $((PMIX_RANK * 100000)) ]; do sleep 0.02; done
cat data >&"$2"
until [ "$(wc -c <"$1")" -ge 300000 ]; do sleep 0.02; done
EOF
succeeds bash -c 'oshrun -n 3 sh in_turn got 1 >got'
cmp got wanted
succeeds bash -c 'oshrun -n 3 sh in_turn got 2 2>got'
cmp got wanted
succeeds script -qec 'stty -opost && oshrun -n 3 sh in_turn out 1' /dev/null </dev/null >/dev/null
cmp out wanted

succeeds bash -c 'oshrun -n 2 cat <data | cmp - data'

# Unfinished last lines stay as they are, and cut no other PE's line.
succeeds oshrun -n 3 sh -c '[ "$PMIX_RANK" != 1 ] || { sleep 0.2; echo line; }; printf "$PMIX_RANK"'
cmp out <(printf 'line\n012')

# A person gets them on lines of their own.
succeeds script -qec 'stty -opost && oshrun -n 2 printf end' /dev/null </dev/null
cmp out <(printf 'end\nend')
