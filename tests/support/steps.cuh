/*
 * A test as named steps. A failure, a crash or a time-out says which step it was in, and a wrong
 * result does not end the test, so that one run shows them all.
 */
#ifndef TESTS_SUPPORT_STEPS_CUH
#define TESTS_SUPPORT_STEPS_CUH

#include "gpu.cuh"

#include <initializer_list>
#include <signal.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

constexpr unsigned STEP_SECONDS = 15, WAIT_SECONDS = 5;

#define VERIFY(condition) ((condition) ? (void)0 : report(__FILE__, __LINE__, "%s", #condition))
#define VERIFY_KERNELS() verify_kernels(__FILE__)

/* Polls, in a kernel, and fails as EXPECT does if the condition stays false. */
#define AWAIT(condition)                                         \
    for (const double start = seconds_on_gpu(); !(condition);) { \
        if (seconds_on_gpu() - start > WAIT_SECONDS) {           \
            EXPECT(false);                                       \
            break;                                               \
        }                                                        \
    }

static char current_step[256];
static int failures;

static inline double seconds()
{
    timespec now;

    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline __device__ double seconds_on_gpu()
{
    uint64_t nanoseconds;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return 1e-9 * (double)nanoseconds;
}

/* Signal handlers call this. */
static inline void print_step(const char *event)
{
    char line[sizeof current_step + 32];
    const char *end = stpcpy(stpcpy(stpcpy(line, event), current_step), "\n");

    if (current_step[0] != '\0' && write(STDERR_FILENO, line, (size_t)(end - line)) < 0)
        _exit(EXIT_FAILURE);
}

static inline void watch_steps()
{
    CHECK(atexit([] { print_step("exited: "); }) == 0);
    CHECK(signal(SIGALRM, [](int) {
              print_step("timed out: ");
              _exit(EXIT_FAILURE);
          }) != SIG_ERR);
    CHECK(signal(SIGSEGV, [](int) {
              print_step("segmentation fault: ");
              _exit(EXIT_FAILURE);
          }) != SIG_ERR);
}

/* The step's time-out also covers the waits inside the library and CUDA. */
__attribute__((format(printf, 1, 2))) static inline void begin_step(const char *format, ...)
{
    va_list arguments;

    if (current_step[0] == '\0')
        watch_steps();

    const int length = snprintf(current_step, sizeof current_step, "PE %d, ", shmem_my_pe());
    va_start(arguments, format);
    vsnprintf(current_step + length, sizeof current_step - (size_t)length, format, arguments);
    va_end(arguments);
    alarm(STEP_SECONDS);
}

__attribute__((format(printf, 3, 4))) static inline void report(const char *file, int line,
                                                                const char *format, ...)
{
    const char *slash = strrchr(file, '/');
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (++failures <= 12)
        fprintf(stderr, "%s:%d: %s: failed: %s\n", slash ? slash + 1 : file, line, current_step,
                text);
}

static inline void verify_kernels(const char *file)
{
    const int none = 0;
    int line = 0;

    CUDA(cudaGetLastError());
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaMemcpyFromSymbol(&line, failed_line, sizeof line));
    if (line == 0)
        return;
    report(file, line, "an expectation or a wait in a kernel");
    CUDA(cudaMemcpyToSymbolAsync(failed_line, &none, sizeof none, 0, cudaMemcpyHostToDevice,
                                 nullptr));
    CUDA(cudaStreamSynchronize(nullptr));
}

/* Finalizes, and returns the status for main. */
static inline int end_steps()
{
    if (failures > 0)
        fprintf(stderr, "PE %d: %d checks failed\n", shmem_my_pe(), failures);
    begin_step("shmem_finalize");
    shmem_finalize();
    current_step[0] = '\0';
    return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
