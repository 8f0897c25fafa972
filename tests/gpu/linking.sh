#!/usr/bin/env bash
# Every file of device code sees the job: with and without -rdc, in libraries, and from NVRTC.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 2
for program in linking linking_rdc; do
    aside succeeds oshrun -n 2 "$build_dir/tests/gpu/$program" "$build_dir/tests/gpu/linking_plugin.so"
done
aside succeeds "$build_dir/tests/gpu/linking" "$build_dir/tests/gpu/linking_plugin.so"
await_asides

build_nvrtc_test -lcuda
succeeds oshrun -n 2 ./modules "${nvrtc_options[@]}"
expect_in err "shmemx_module_init: the module has none of Halyard's device code"
