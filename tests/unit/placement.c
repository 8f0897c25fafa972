/* Which PEs make a node, however the launcher has placed them on hosts. */
#include "../support/check.h"

#include "boot/placement.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PES = 24 };

/* A letter for each PE names its host. */
static void find_placement(const char *hosts, int pe, size_t most)
{
    uint64_t numbers[MOST_PES];

    for (size_t i = 0; hosts[i]; i++)
        numbers[i] = (uint64_t)hosts[i];
    hy_placement_clear();
    hy_placement_find("test", pe, (int)strlen(hosts), numbers, most);
}

static bool has_node(const char *hosts, int pe, size_t most, hy_node_t expected, int runs)
{
    find_placement(hosts, pe, most);
    return memcmp(&hy_node, &expected, sizeof expected) == 0 && hy_runs.count == runs;
}

/* All PEs of a node find that same node, and it lies on one host. */
static void check_agreement(const char *hosts, size_t most)
{
    const int npes = (int)strlen(hosts);

    for (int pe = 0; pe < npes; pe++) {
        find_placement(hosts, pe, most);

        const hy_node_t node = hy_node;
        CHECK(hy_node_pe(node.rank) == pe && (size_t)node.size <= most);
        for (int other = 0; other < npes; other++) {
            CHECK((hy_host_rank(other) >= 0) == (hosts[other] == hosts[pe]));
            CHECK(hy_run_of(&hy_runs, other) != hy_run_of(&hy_runs, pe) ||
                  hy_node_rank(other) >= 0);
        }
        for (int rank = 0; rank < node.size; rank++) {
            const int other = node.start + rank * node.stride;

            find_placement(hosts, other, most);
            CHECK(hosts[other] == hosts[pe] && hy_node.rank == rank);
            CHECK(hy_node.start == node.start && hy_node.size == node.size);
        }
    }
}

static void test_a_large_job(void)
{
    enum { NPES = 100000, PER_HOST = 64 };
    static uint64_t hosts[NPES];

    for (int pe = 0; pe < NPES; pe++)
        hosts[pe] = (uint64_t)pe / PER_HOST;
    hy_placement_clear();
    hy_placement_find("test", 70001, NPES, hosts, SIZE_MAX);
    CHECK(hy_node.start == 69952 && hy_node.size == PER_HOST && hy_runs.count == 1563);
}

static bool is_refused(int npes)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        hy_placement_find("the test", 0, npes, NULL, SIZE_MAX);
        _exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status) != EXIT_SUCCESS;
}

int main(void)
{
    uint64_t seed = 1;

    CHECK(has_node("aaaa", 2, SIZE_MAX, (hy_node_t){0, 1, 4, 2}, 1));
    CHECK(has_node("aabbb", 3, SIZE_MAX, (hy_node_t){2, 1, 3, 1}, 2));
    CHECK(has_node("abcabca", 3, SIZE_MAX, (hy_node_t){0, 3, 3, 1}, 7));
    CHECK(has_node("aabbaabb", 5, SIZE_MAX, (hy_node_t){4, 1, 2, 1}, 4));
    CHECK(has_node("aaaaa", 3, 2, (hy_node_t){2, 1, 2, 1}, 3));
    CHECK(has_node("aaaaa", 4, 2, (hy_node_t){4, 1, 1, 0}, 3));
    CHECK(has_node("aaa", 1, 1, (hy_node_t){1, 1, 1, 0}, 3));
    for (int round = 0; round < 2000; round++) {
        char hosts[MOST_PES] = "";

        for (size_t pe = next_random(&seed) % (MOST_PES - 1) + 1; pe-- > 0;)
            hosts[pe] = (char)('a' + next_random(&seed) % 3);
        check_agreement(hosts, round % 4 ? (size_t)round % 4 : SIZE_MAX);
    }
    CHECK(!is_refused(4096) && is_refused(4097));
    test_a_large_job();
    hy_placement_clear();
    return 0;
}
