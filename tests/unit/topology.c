/* The choice of a GPU, on described machines. */
#include "util/topology.h"
#include "../support/check.h"

#include <string.h>

static void describe(const char *packages, cpu_set_t *sets)
{
    for (size_t i = 0; packages[i]; i++) {
        CPU_ZERO(&sets[i]);
        CPU_SET(packages[i] - 'A', &sets[i]);
    }
}

/* One letter for the package of each PE and each GPU, and one digit for each PE's GPU. */
static void expect(const char *pes, const char *gpus, const char *chosen)
{
    cpu_set_t of_pe[8], near_gpu[8];

    describe(pes, of_pe);
    describe(gpus, near_gpu);
    for (int pe = 0; pes[pe]; pe++)
        CHECK(hy_choose_gpu(pe, (int)strlen(pes), of_pe, (int)strlen(gpus), near_gpu) ==
              chosen[pe] - '0');
}

/* Nine members make groups of up to three, and none spans two caches. */
static void test_leaders(void)
{
    const int caches[] = {0, 8, 0, 8, 0, 8, 0, 16, 0}, expected[] = {0, 1, 0, 1, 0, 1, 6, 7, 6};
    int leader_of[COUNT(caches)];

    hy_choose_leaders(COUNT(caches), caches, leader_of);
    for (size_t member = 0; member < COUNT(caches); member++)
        CHECK(leader_of[member] == expected[member]);
}

int main(void)
{
    cpu_set_t unknown;

    expect("AAB", "B", "000");
    expect("AB", "AABB", "02");
    expect("AABB", "BBAA", "2301");
    expect("AAAABBBB", "AABB", "01012323");
    expect("AAAA", "AABB", "0123");
    expect("ABB", "AA", "010");

    CHECK(hy_gpu_connections(8, 8) == 32 && hy_gpu_connections(2, 1) == 32 &&
          hy_gpu_connections(9, 0) == 32);
    CHECK(hy_gpu_connections(4, 1) == 16 && hy_gpu_connections(9, 2) == 8 &&
          hy_gpu_connections(48, 1) == 2);

    hy_processors_near("FFFF:FF:FF.7", &unknown);
    CHECK(CPU_COUNT(&unknown) == CPU_SETSIZE);
    test_leaders();
    return 0;
}
