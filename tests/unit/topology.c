/* The choice of a GPU and a PE's share of processors, on described machines. */
#include "util/topology.h"
#include "../support/check.h"
#include "util/gpus.h"

#include <linux/mempolicy.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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
        CHECK(hy_choose_device(pe, (int)strlen(pes), of_pe, (int)strlen(gpus), near_gpu) ==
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

static void test_shares(void)
{
    cpu_set_t of_pe[4] = {0};

    for (int cpu = 0; cpu < 8; cpu++) {
        CPU_SET(cpu, &of_pe[0]);
        CPU_SET(8 + cpu, &of_pe[1]);
    }
    of_pe[2] = of_pe[3] = of_pe[1];
    CHECK(hy_share_of_processors(0, 4, of_pe) == 8 && hy_share_of_processors(2, 4, of_pe) == 2);
}

/* A container may forbid memory policies, and a kernel may have none. */
static void test_binding_memory(void)
{
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int policy = MPOL_DEFAULT;
    cpu_set_t own;

    CHECK(page != MAP_FAILED && sched_getaffinity(0, sizeof own, &own) == 0);

    const bool is_bound = hy_bind_memory_near(&own, page, 4096);
    const bool has_policies = syscall(SYS_get_mempolicy, &policy, NULL, 0, page, MPOL_F_ADDR) == 0;
    CHECK(is_bound == has_policies && is_bound == (policy != MPOL_DEFAULT));
    CHECK(munmap(page, 4096) == 0);
}

int main(void)
{
    test_shares();
    test_binding_memory();
    cpu_set_t unknown;

    expect("AAB", "B", "000");
    expect("AB", "AABB", "02");
    expect("AABB", "BBAA", "2301");
    expect("AAAABBBB", "AABB", "01012323");
    expect("AAAA", "AABB", "0123");
    expect("ABB", "AA", "010");

    CHECK(hy_gpu_connections(8, 8) == 32 && hy_gpu_connections(2, 1) == 16 &&
          hy_gpu_connections(9, 0) == 32);
    CHECK(hy_gpu_connections(4, 1) == 8 && hy_gpu_connections(9, 2) == 4 &&
          hy_gpu_connections(48, 1) == 2);

    CHECK(hy_count_listed_gpus(NULL, 8) == 8 && hy_count_listed_gpus("", 8) == 0);
    CHECK(hy_count_listed_gpus("3, GPU-1a,-1,2", 8) == 2 && hy_count_listed_gpus("0,1,2", 2) == 2);
    CHECK(hy_count_listed_gpus("MIG-a,MIG-b,MIG-c", 1) == 3 &&
          hy_count_listed_gpus("MIG-a", 0) == 0);

    hy_processors_near("FFFF:FF:FF.7", &unknown);
    CHECK(CPU_COUNT(&unknown) == CPU_SETSIZE);
    test_leaders();
    return 0;
}
