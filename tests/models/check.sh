#!/usr/bin/env bash
# Spin finds no error in the models of our protocols, and finds each fault that is put into them.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

command -v spin >/dev/null || skip "spin is not installed"

# search OPTIMIZATION MODEL MACRO...: leaves the verifier's report in the file out.
search() {
    local macros=("${@:3}")
    succeeds spin "${macros[@]/#/-D}" -a "$source_dir/tests/models/$2.pml"
    succeeds gcc "$1" -w -DSAFETY -DNOFAIR -DMEMLIM=1024 pan.c -o pan
    succeeds ./pan -n -w22 -m200000
}

# holds MODEL MACRO...
holds() {
    search -O1 "$@"
    expect_in out 'errors: 0$'
    ! grep -aqiE 'depth too small|not completed|out of memory|MEMLIM' out ||
        fail "the search of $* was cut short"
}

# breaks ERROR MODEL MACRO...: such a search is short, so compiling would take most of the time.
breaks() {
    search -O0 "${@:2}"
    expect_in out "^pan:1: $1"
}

deadlock='invalid end state'
violates='assertion violated .*'

aside holds barrier MEMBERS=2
aside holds barrier MEMBERS=3
aside holds barrier MEMBERS=3 GROUP_SIZE=2
aside holds barrier MEMBERS=4 GROUP_SIZE=2
aside breaks "($deadlock|${violates}slots)" barrier FAULT_ONE_SLOT
aside breaks "($deadlock|${violates}slots)" barrier FAULT_ODD_MODULUS
aside breaks "${violates}code==sync" barrier FAULT_COUNT_FIRST
aside breaks "${violates}mismatched_sync!=sync" barrier GROUP_SIZE=2 FAULT_LEADERS_NOT_COMPARED
aside breaks "${violates}is_freed" barrier FAULT_FREES_AT_ONCE

aside holds kernel_barrier MEMBERS=2 THREADS=2
aside holds kernel_barrier MEMBERS=3 THREADS=1
aside holds kernel_barrier MEMBERS=3 THREADS=1 MISMATCH
aside breaks "${violates}barrier==2" kernel_barrier THREADS=1 MISMATCH FAULT_AWAITS_ANY_GREATER_FLAG
aside breaks "$deadlock" kernel_barrier FAULT_AWAITS_EQUAL_COUNT
aside breaks "($deadlock|${violates}entered)" kernel_barrier FAULT_STORES_COUNT_TOO_SOON

aside holds ll
aside breaks "($deadlock|${violates}packet)" ll FAULT_ONE_BUFFER
aside breaks "($deadlock|${violates}packet)" ll FAULT_SKIPS_EMPTY_SHARES
aside breaks "${violates}packet" ll FAULT_NEVER_CLEARS
aside breaks "$deadlock" ll FAULT_CLEARS_BOTH_BUFFERS

aside holds bounce
aside breaks "${violates}(terms|results)" bounce FAULT_ONE_HALF
aside breaks "${violates}results" bounce FAULT_NO_LAST_BARRIER
aside breaks "$deadlock" bounce FAULT_WANTS_THE_SAME_STEP

aside holds lock
aside breaks "${violates}next!=ticket" lock FAULT_AS_MANY_USERS_AS_TICKETS
aside breaks "${violates}holders==1" lock FAULT_COUNTERS_WRAP_DURING_TEST
aside breaks "${violates}holders==1" lock FAULT_TEST_DOES_NOT_COMPARE

nbi=(MAX_UNITS=1 ONLY_NBI)
aside holds device_queue
aside holds device_queue POLLS_TAIL
aside holds device_queue THREADS=1 DESCRIPTORS=3 POSITIONS=3
aside holds device_queue DESCRIPTORS=2 "${nbi[@]}"
aside holds device_queue CONTEXTS=2 STALLED_CONTEXT "${nbi[@]}"
aside holds device_queue THREADS=1 DESCRIPTORS=2 CPUS=2 "${nbi[@]}"
aside breaks "($deadlock|${violates}(name|data))" device_queue FAULT_NO_WAIT_FOR_CAPACITY
aside breaks "${violates}data" device_queue THREADS=1 DESCRIPTORS=3 POSITIONS=3 \
    FAULT_WAITS_FOR_ONE_UNIT
aside breaks "${violates}data" device_queue FAULT_POSTS_BEFORE_DATA
aside breaks "($deadlock|${violates}data)" device_queue FAULT_FREES_UNREAD_RESPONSES
aside breaks "$deadlock" device_queue FAULT_KEEPS_RESPONSES
aside breaks "${violates}name" device_queue FAULT_TAKES_FROM_FULL_QUEUE
aside breaks "${violates}mine" device_queue FAULT_FLUSH_DOES_NOT_WAIT
aside breaks "${violates}mine" device_queue "${nbi[@]}" FAULT_JOINS_ANY_FLUSH
aside breaks "$deadlock" device_queue CONTEXTS=2 STALLED_CONTEXT "${nbi[@]}" \
    FAULT_FLUSH_AWAITS_ALL_CONTEXTS
aside breaks "${violates}earlier" device_queue THREADS=1 DESCRIPTORS=2 CPUS=2 "${nbi[@]}" \
    FAULT_CLEARS_DIRTY_LAST
await_asides
