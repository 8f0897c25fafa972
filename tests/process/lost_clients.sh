#!/usr/bin/env bash
# oshrun outlives PEs that die one after the other while another waits in a PMIx fence.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

# The shells hide the deaths from oshrun until the fence has ended.
# shellcheck disable=SC2016
expect_status 5 oshrun -n 3 sh -c '"$0"; [ "$PMIX_RANK" != 1 ] || exit 5; exec sleep 50' \
    "$build_dir/tests/process/lost_clients"
expect_in out '^the fence gives '
expect_one_message 'PE 1 exited with status 5'
