#!/usr/bin/env bash
# Programs run under valgrind, which finds no fault in the library.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

[[ $test_flags != *-fsanitize* ]] || skip "valgrind cannot run a sanitized program"
command -v valgrind >/dev/null || skip "valgrind is not installed"

# PMIx sends padding that it has not set.
cat >pmix.supp <<'END'
{
   pmix
   Memcheck:Param
   writev(vector[...])
   ...
   obj:*libpmix*
}
END
for test in 'random static' 'heap host' 'forests host'; do
    succeeds oshrun -n 2 valgrind --quiet --error-exitcode=9 --suppressions=pmix.supp \
        "$build_dir/tests/host/${test% *}" "${test#* }"
done
