#include "util/system.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS_TRIED = 32 };

hy_name_t hy_host_name(void)
{
    hy_name_t name = {0};

    (void)gethostname(name.text, sizeof name.text - 1); /* A truncated name is good enough. */
    return name;
}

size_t hy_page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

hy_name_t hy_read_line(const char *path)
{
    hy_name_t line = {0};
    FILE *stream = fopen(path, "re");

    if (stream && fgets(line.text, sizeof line.text, stream))
        line.text[strcspn(line.text, "\n")] = '\0';
    if (stream)
        (void)fclose(stream);
    return line;
}

hy_name_t hy_proc_read_line(int pid, const char *file)
{
    char path[320];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return hy_read_line(path);
}

bool hy_has_descriptors(int count)
{
    int taken[MOST_DESCRIPTORS_TRIED], held = 0;

    while (held < count && held < MOST_DESCRIPTORS_TRIED &&
           (taken[held] = eventfd(0, EFD_CLOEXEC)) >= 0)
        held++;

    const bool has_them = held == count || (errno != EMFILE && errno != ENFILE);
    while (held > 0)
        (void)close(taken[--held]);
    return has_them;
}

bool hy_process_has_range(const void *address, size_t bytes)
{
    const uintptr_t start = hy_round_down((uintptr_t)address, hy_page_bytes());

    return bytes <= PTRDIFF_MAX &&
           (msync((void *)start, (uintptr_t)address - start + bytes, MS_ASYNC) == 0 ||
            errno != ENOMEM);
}

bool hy_process_is_stopped(int pid)
{
    const hy_name_t stat_line = hy_proc_read_line(pid, "stat");
    const char *after_name = strrchr(stat_line.text, ')');

    return after_name && strncasecmp(after_name, ") t", strlen(") t")) == 0;
}

int hy_count_threads(int most)
{
    const int pid = getpid();
    char path[288];
    int count = 0;

    snprintf(path, sizeof path, "/proc/%d/task", pid);

    DIR *tasks = opendir(path);
    if (!tasks)
        return 0;

    /*
     * CUDA's threads have names that start with "cuda". So do those of a program with such a name,
     * since threads inherit it, and those must be counted.
     */
    const hy_name_t program = hy_proc_read_line(pid, "comm");
    for (const struct dirent *task; count < most && (task = readdir(tasks));) {
        if (task->d_name[0] == '.')
            continue;
        snprintf(path, sizeof path, "task/%s/comm", task->d_name);

        const hy_name_t name = hy_proc_read_line(pid, path);
        count +=
            strncmp(name.text, "cuda", strlen("cuda")) != 0 || strcmp(name.text, program.text) == 0;
    }
    (void)closedir(tasks);
    return count;
}
