#!/usr/bin/env bash
# Compiles the copy and the rings for 64-bit Arm, and runs their unit tests under qemu. On an x86
# host qemu keeps x86's order of accesses, so fences are looked for in the instructions instead.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

target=aarch64-linux-gnu
for tool in $target-gcc $target-objdump qemu-aarch64; do
    command -v "$tool" >/dev/null || skip "$tool is missing; install gcc-$target and qemu-user"
done
$target-gcc -E -x c - <<<'#include <pthread.h>' &>/dev/null ||
    skip "there is no C library for Arm; install libc6-dev-arm64-cross"

compile=("$target-gcc" -std=c11 -O2 -pthread -Wall -Wextra -Wshadow -Werror -D_GNU_SOURCE
    -I"$source_dir"/{include,device/include,src,transports,device} -ffunction-sections)

# What these tests need of the library, which needs neither PMIx nor hwloc.
library=(src/boot/{placement,ring}.c src/rma/strided.c src/memory/region.c
    src/diag/{abort,abort_word,exit_handshake,status,status_table,terminate,wait,wait_record}.c
    src/util/{clock,descriptors,error,fiber,flush,parse,settings,spelling,system,thread,worker}.c
    transports/serve.c transports/shm/{copy,rpc,mapped}.c
    transports/cuda/{copy_table,pipeline,thread_pool}.c)
succeeds "${compile[@]}" -DHALYARD_LIBRARY -DPACKAGE_{NAME,STRING,VERSION}='""' -c \
    "${library[@]/#/$source_dir/}"
succeeds $target-ar rcs library.a ./*.o

run_unit_test() {
    succeeds "${compile[@]}" -DHALYARD_LIBRARY "$source_dir/tests/unit/$1.c" library.a -static \
        -Wl,--gc-sections -o "$1"
    succeeds qemu-aarch64 "./$1"
}

run_unit_test copy
expect_in out '^auto: neon$'
for name in device_queue fibers rpc socket_ring pipeline thread_pool; do
    run_unit_test $name
done

succeeds "${compile[@]}" -c "$source_dir/tests/arm/instructions.c"
while read -r object function instruction; do
    $target-objdump --disassemble="$function" "$object" | tr '\t' ' ' >"$function.s"
    expect_in "$function.s" " $instruction"
done <<'END'
copy.o          copy_neon       stp q
copy.o          copy_neon       stnp
instructions.o  library_put_24  str q
instructions.o  library_put_64  stp q
instructions.o  program_put_24  str q
instructions.o  library_signal  stlr
instructions.o  library_poll    ldap?r
instructions.o  library_get     dmb ishld
instructions.o  library_g       dmb ishld
instructions.o  program_get     dmb ishld
instructions.o  program_g       dmb ishld
strided.o       hy_get_strided  dmb ishld
serve.o         hy_serve        dmb ish(st)?$
END
