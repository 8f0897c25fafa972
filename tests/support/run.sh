#!/usr/bin/env bash
# Runs a test program: a unit test once, a host test for each kind of memory and size of job.
program=$(realpath "$1")
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

case $program in
*/unit/*) succeeds "$program" && exit ;;
*/forests | */graph_progress | */half_sums | */heap | */team_lists | */lifecycle | */nvshmem | \
    */same_bits)
    memories=(host)
    ;;
*/buffers) memories=(host served) ;;
*/statics) memories=(static served) ;;
*) memories=(host static served) ;;
esac

# A job is slow to start if it is sanitized, or has several nodes.
sizes=(2 3 5 8)
[[ $test_flags != *-fsanitize* && ${HALYARD_PES_PER_NODE-} != 1 ]] || sizes=(2 5)
[[ ${HALYARD_PES_PER_NODE-} != 2 ]] || sizes=(3 8)

for memory in "${memories[@]}"; do
    # The server thread is ordered by way of other processes, which TSan cannot see.
    [[ $memory != served || $test_flags != *-fsanitize=thread* ]] || continue
    succeeds "$program" "$memory"
    for npes in "${sizes[@]}"; do
        succeeds oshrun -n "$npes" "$program" "$memory"
    done
done

[[ ${program##*/} == *graph* ]] || exit 0
export HALYARD_GRAPH_PROGRESS=caller
succeeds "$program" host
for npes in "${sizes[@]}"; do
    succeeds oshrun -n "$npes" "$program" host
done
