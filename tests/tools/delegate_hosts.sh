#!/usr/bin/env bash
# oshrun delegates a job to Open MPI's real mpirun, on three hosts.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/hosts.sh
. "$source_dir/tests/support/hosts.sh"

use_test_hosts "$@"

odd='a  "b" $c '\''d'\'';e'
succeeds env SHMEM_ODD="$odd" OTHER=1 "${on_hosts[@]}" --host n1:2,n2:2,n3:1 -x "SET=$odd" sh -c \
    'echo "$PMIX_RANK $(hostname) $(nproc) $PWD|$UCX_NET_DEVICES|$SHMEM_ODD|$SET|$OTHER|$1|$2|$3"' \
    - "$odd" '' :
expect_sorted_output "$(for place in '0 n1' '1 n1' '2 n2' '3 n2' '4 n3'; do
    echo "$place $(nproc) $PWD|data|$odd|$odd||$odd||:"
done)"
