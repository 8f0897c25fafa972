/* The memory that is left, read from described systems. It runs in an empty folder. */
#include "memory/headroom.h"
#include "../support/check.h"

#include <string.h>
#include <sys/stat.h>

static void put(const char *path, const char *text)
{
    char folder[256];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        (void)mkdir(folder, 0700);
    }

    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void test_machine(void)
{
    CHECK(hy_headroom_measure("bare").on_machine == SIZE_MAX &&
          hy_headroom_measure("bare").in_cgroup == SIZE_MAX);

    put("a/proc/meminfo", "MemFree: 1 kB\nMemAvailable:   1000 kB\nSwapFree: 24 kB\n"
                          "CommitLimit: 900 kB\nCommitted_AS: 400 kB\n");
    CHECK(hy_headroom_measure("a").on_machine == HY_MIB);
    put("a/proc/sys/vm/overcommit_memory", "2\n");
    CHECK(hy_headroom_measure("a").on_machine == 500 * HY_KIB);
}

/* The limit is on an ancestor, as under Slurm, and cached files count as headroom. */
static void test_cgroup_v2(void)
{
    put("b/proc/self/cgroup", "0::/job/step/task\n");
    put("b/sys/fs/cgroup/job/step/task/memory.max", "max\n");
    CHECK(hy_headroom_measure("b").in_cgroup == SIZE_MAX);
    put("b/sys/fs/cgroup/job/memory.max", "10000\n");
    put("b/sys/fs/cgroup/job/memory.current", "7000\n");
    put("b/sys/fs/cgroup/job/memory.stat", "file 9\ninactive_file 200\nactive_file 30\nshmem 5\n");

    const hy_headroom_t job = hy_headroom_measure("b");
    CHECK(job.in_cgroup == 3230);
    put("b/sys/fs/cgroup/job/step/memory.max", "100\n");
    put("b/sys/fs/cgroup/job/step/memory.current", "150\n");
    CHECK(hy_headroom_measure("b").in_cgroup == 0 && hy_headroom_measure("b").cgroup != job.cgroup);
}

/* In a container, the process's own cgroup is the root of the mount. */
static void test_cgroup_v1(void)
{
    put("c/proc/self/cgroup", "5:cpu,cpuacct:/x\nmalformed\n4:memory:/docker/abc\n0::/\n");
    put("c/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    CHECK(hy_headroom_measure("c").in_cgroup == SIZE_MAX);
    put("c/sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    put("c/sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n");
    put("c/sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
    CHECK(hy_headroom_measure("c").in_cgroup == 1500);
}

int main(void)
{
    test_machine();
    test_cgroup_v2();
    test_cgroup_v1();
    return 0;
}
