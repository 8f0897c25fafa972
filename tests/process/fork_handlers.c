/*
 * Fork handlers that were registered before any constructor see each process's own globals. With
 * -DOPENS_LIBRARY the program opens the library at argv[1] only afterwards.
 */
#include "../support/check.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef OPENS_LIBRARY
#define CALL(name) ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), #name))()
#else
#include <shmem.h>
#define CALL(name) name()
#endif

static volatile int prepared, in_parent, in_child;

static void prepare(void)
{
    prepared++;
}

static void resume_parent(void)
{
    in_parent++;
}

static void resume_child(void)
{
    in_child++;
}

static void register_handlers(void)
{
    CHECK(pthread_atfork(prepare, resume_parent, resume_child) == 0);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const early)(void) = register_handlers;

int main(int argc, char **argv)
{
    int status = -1;

    (void)argc, (void)argv;
    CALL(shmem_init);
    prepared = in_parent = 0;

    const pid_t child = fork();
    if (child == 0)
        _exit(prepared != 1 || in_parent != 0 || in_child != 1);
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    CHECK(prepared == 1 && in_parent == 1 && in_child == 0);
    CALL(shmem_finalize);
    return 0;
}
