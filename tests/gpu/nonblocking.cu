/* Calls that post and return: their independence of the target, order, completion and operands. */
#include "../support/data.cuh"

constexpr size_t LARGE_BYTES = 32 * MIB;

/* Symmetric, and with one more word at the end for a signal or a counter. */
static Memory gpu, host, pinned;
/* These are in the GPU heap: the table of data_of, and a buffer for what gets fetch. */
static char *table, *fetched;
static Job job;
static cudaStream_t stream;
static shmem_ctx_t contexts[2];

static __host__ __device__ uint64_t *word_of(char *memory)
{
    return (uint64_t *)(memory + LARGE_BYTES);
}

static void clear_word(Memory memory)
{
    write_value(word_of(memory.start), uint64_t(0));
}

/* ---- A target that is stopped ---- */

enum Poster { CPU_FROM_HOST, CPU_FROM_GPU, KERNEL, KERNEL_THEN_CPU };
static const char *const poster_names[] = {"a CPU with host operands", "a CPU with GPU operands",
                                           "a kernel", "a kernel whose CPU quiets"};
static const char *const stage_names[] = {"the start",
                                          "put_nbi",
                                          "get_nbi",
                                          "put_signal_nbi",
                                          "the other context's put",
                                          "the other context's quiet"};
constexpr int ALL_STAGES = COUNT(stage_names);

struct Posts {
    shmem_ctx_t stalled, other;
    char *target, *fetched;
    const char *source;
    size_t bytes;
    int stopped_pe, other_pe;
};

/* It tells `enter` of each stage before that begins. */
#pragma nv_exec_check_disable
template <class Enter>
static __host__ __device__ void post(const Posts &it, Enter enter)
{
    enter(1);
    shmem_ctx_putmem_nbi(it.stalled, it.target, it.source, it.bytes, it.stopped_pe);
    enter(2);
    shmem_ctx_getmem_nbi(it.stalled, it.fetched, it.target + MIB, it.bytes, it.stopped_pe);
    enter(3);
    shmem_ctx_putmem_signal_nbi(it.stalled, it.target + 2 * MIB, it.source, it.bytes,
                                word_of(it.target), 1, SHMEM_SIGNAL_ADD, it.stopped_pe);
    enter(4);
    shmem_ctx_putmem(it.other, it.target, it.source, it.bytes, it.other_pe);
    enter(5);
    shmem_ctx_quiet(it.other);
    enter(ALL_STAGES);
}

__global__ void post_in_kernel(Posts it, volatile int *stage, bool quiets, int seed)
{
    if (rank() == 0) {
        post(it, [=](int entered) { *stage = entered; });
        if (quiets)
            shmem_ctx_quiet(it.stalled);
    }
    __syncthreads();
    EXPECT(!quiets || has_data(it.fetched, it.bytes, seed));
}

static bool is_stopped(pid_t pid)
{
    char path[64], state = 0;

    snprintf(path, sizeof path, "/proc/%d/stat", pid);

    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1 && fclose(file) == 0);
    return state == 'T';
}

/* The pauses let the PE leave the barrier first, and all its threads stop afterwards. */
static void stop(pid_t pid)
{
    usleep(10000);
    CHECK(kill(pid, SIGSTOP) == 0);
    for (const double start = seconds(); !is_stopped(pid); usleep(100))
        CHECK(seconds() - start < WAIT_SECONDS);
    usleep(5000);
}

/* A PE that is stopped continues by itself after this time, whatever becomes of the others. */
static void continue_after(time_t timeout)
{
    static timer_t timer;
    static bool has_timer;
    const itimerspec time = {{timeout, 0}, {timeout, 0}};
    sigevent event = {};

    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGCONT;
    CHECK(has_timer || timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    has_timer = true;
    CHECK(timer_settime(timer, 0, &time, nullptr) == 0);
}

/* With a `pid` of 0, nothing is stopped. */
static void post_and_complete(Poster poster, const Posts &it, pid_t pid, int fetched_seed)
{
    volatile int *stage = (volatile int *)word_of(pinned.start);
    int reached = 0;
    const auto enter = [&](int entered) { reached = !pid || is_stopped(pid) ? entered : reached; };

    *stage = 0;
    if (pid)
        stop(pid);
    if (poster < KERNEL) {
        post(it, enter);
    } else {
        post_in_kernel<<<1, 256, 0, stream>>>(it, stage, poster == KERNEL, fetched_seed);
        CUDA(cudaGetLastError());
        while (pid && reached < ALL_STAGES && is_stopped(pid))
            enter(*stage);
    }
    if (pid) {
        if (reached < ALL_STAGES)
            report(__FILE__, __LINE__, "%s waited for the stopped PE", stage_names[reached]);
        /* A kernel's quiet that returns too early now finds that its get has no data. */
        usleep(10000);
        CHECK(kill(pid, SIGCONT) == 0);
    }
    if (poster >= KERNEL)
        VERIFY_KERNELS();
    if (poster != KERNEL)
        shmem_ctx_quiet(it.stalled);
    VERIFY_DATA(it.fetched, it.bytes, fetched_seed);
}

static void test_stopped_target(Poster poster, Memory target, size_t bytes, pid_t pid)
{
    static std::vector<char> on_host(MIB);
    static int trials;
    const int seed = next_seed(), turn = trials++ / 2 % 3;
    const Posts it = {turn == 1 ? SHMEM_CTX_DEFAULT : contexts[0],
                      turn == 2 ? SHMEM_CTX_DEFAULT : contexts[1],
                      target.start,
                      poster == CPU_FROM_HOST ? on_host.data() : fetched,
                      poster == CPU_FROM_HOST ? data_of(seed) : table + offset_of(seed),
                      bytes,
                      job.npes - 1,
                      job.npes - 2};

    begin_step("%s posts %zu bytes to the %s of a %s PE on %s context", poster_names[poster], bytes,
               target.name, pid ? "stopped" : "running", turn == 1 ? "the default" : "its own");
    clear_word(target);
    copy_bytes(target.start + MIB, data_of(seed + 1), bytes);
    continue_after(3);
    shmem_barrier_all();
    if (job.me == 0)
        post_and_complete(poster, it, pid, seed + 1);
    shmem_sync_all();
    continue_after(0);
    if (job.me >= it.other_pe)
        VERIFY_DATA(target.start, bytes, seed);
    if (job.me == it.stopped_pe) {
        VERIFY_DATA(target.start + 2 * MIB, bytes, seed);
        VERIFY(read_value(word_of(target.start)) == 1);
    }
}

static void test_stopped_targets()
{
    static int own_pid;

    own_pid = getpid();
    shmem_barrier_all();

    const pid_t last_pid = shmem_int_g(&own_pid, job.npes - 1);
    CHECK(last_pid > 1);
    for (const Poster poster : {CPU_FROM_HOST, CPU_FROM_GPU, KERNEL, KERNEL_THEN_CPU})
        for (const Memory target : {gpu, host})
            for (const size_t bytes : {MIB / 16, MIB})
                /* The first run makes the connections and fetches the rkeys. */
                for (const pid_t pid : {0, last_pid})
                    test_stopped_target(poster, target, bytes, pid);
}

/* ---- A CPU's large put from the GPU heap ---- */

static void test_time_to_post(Memory target, bool is_mapped)
{
    double posting = 1e9, completing = 1e9;

    begin_step("timing a large put_nbi from the GPU heap to the %s", target.name);
    for (int round = 0; round < 3; round++) {
        const int seed = next_seed();

        shmem_barrier_all();
        if (job.me == 0) {
            const double start = seconds();

            shmem_putmem_nbi(target.start, table + offset_of(seed), LARGE_BYTES, 1);
            posting = std::min(posting, seconds() - start);
            shmem_quiet();
            completing = std::min(completing, seconds() - start);
        }
        shmem_sync_all();
        if (job.me == 1)
            VERIFY_DATA(target.start, LARGE_BYTES, seed);
    }
    if (job.me != 0)
        return;
    printf("32 MiB to the %s: posted in %.0f us, complete in %.0f us\n", target.name, 1e6 * posting,
           1e6 * completing);
    VERIFY(is_mapped || posting < completing / 4);
}

static void test_progress_without_calls(Memory target)
{
    static long has_arrived;
    const int seed = next_seed();

    begin_step("a large put_nbi to the %s, and no further call", target.name);
    has_arrived = 0;
    shmem_barrier_all();

    const double start = seconds();
    if (job.me == 0) {
        shmem_putmem_nbi(target.start, table + offset_of(seed), LARGE_BYTES, 1);
        while (!__atomic_load_n(&has_arrived, __ATOMIC_ACQUIRE) && seconds() - start < WAIT_SECONDS)
            usleep(1000);
        VERIFY(__atomic_load_n(&has_arrived, __ATOMIC_ACQUIRE));
    } else if (job.me == 1) {
        while (find_difference(target.start, data_of(seed), LARGE_BYTES) < LARGE_BYTES &&
               seconds() - start < WAIT_SECONDS + 1)
            usleep(5000);
        VERIFY_DATA(target.start, LARGE_BYTES, seed);
        shmem_long_atomic_set(&has_arrived, 1, 0);
    }
    shmem_barrier_all();
}

/* ---- A fence between two puts to one address ---- */

constexpr int SIZES = 4;
constexpr size_t PAIR_BYTES = 2 * MIB;

static __host__ __device__ size_t size_in_pair(int pair, int which)
{
    const size_t sizes[SIZES] = {8, 3000, 40000, PAIR_BYTES};

    return sizes[which == 0 ? pair / SIZES : pair % SIZES];
}

/* Each block has one pair of sizes. */
__global__ void overwrite(char *target, const char *source, int seed, int pe)
{
    char *dest = target + blockIdx.x * PAIR_BYTES;

    for (int which = 0; which < 2; which++) {
        const size_t bytes = size_in_pair((int)blockIdx.x, which);

        if (size() > 1)
            shmemx_putmem_nbi_block(dest, source + offset_of(seed + which), bytes, pe);
        else if (which == 0)
            shmem_putmem_nbi(dest, source + offset_of(seed), bytes, pe);
        else
            shmem_putmem(dest, source + offset_of(seed + 1), bytes, pe);
        shmem_fence();
    }
}

enum Writer { GPU_SOURCE_FIRST, HOST_SOURCE_FIRST, ONE_THREAD, ONE_BLOCK };
static const char *const writer_names[] = {"a CPU, first from GPU memory,",
                                           "a CPU, first from host memory,", "a thread", "a block"};

static void test_overwriting(Memory target, Writer writer)
{
    const char *caller = writer_names[writer];
    const int seed = next_seed();

    begin_step("%s puts twice to the %s, with a fence between", caller, target.name);
    shmem_barrier_all();
    if (writer >= ONE_THREAD)
        overwrite<<<SIZES * SIZES, (writer == ONE_THREAD ? 1 : 128)>>>(target.start, table, seed,
                                                                       job.next);
    /* One of a CPU's two sources is in GPU memory, so that the puts take different paths. */
    for (int pair = 0; writer < ONE_THREAD && pair < SIZES * SIZES; pair++) {
        for (int which = 0; which < 2; which++) {
            const char *source = (which == 0) == (writer == GPU_SOURCE_FIRST) ? table : data_of(0);

            shmem_putmem_nbi(target.start + pair * PAIR_BYTES, source + offset_of(seed + which),
                             size_in_pair(pair, which), job.next);
            shmem_fence();
        }
    }
    VERIFY_KERNELS();
    shmem_barrier_all();
    for (int pair = 0; pair < SIZES * SIZES; pair++) {
        const size_t first = size_in_pair(pair, 0), second = size_in_pair(pair, 1);
        const char *dest = target.start + pair * PAIR_BYTES;

        begin_step("%s puts %zu bytes to the %s, fences, and puts %zu", caller, first, target.name,
                   second);
        VERIFY_DATA(dest, second, seed + 1);
        if (first > second)
            verify_bytes(__FILE__, __LINE__, "the rest of the first put", dest + second,
                         data_of(seed) + second, first - second);
    }
}

/* ---- Data before its flag or signal ---- */

enum Notice { FENCE_AND_FLAG, SIGNAL_SET, SIGNAL_ADD };
static const char *const notice_names[] = {"a fence and a flag", "SIGNAL_SET", "SIGNAL_ADD"};
constexpr int MESSAGES = 64;
constexpr uint64_t ALL_MESSAGES = ~uint64_t(0);

/* Bit i of the signal says that message i has arrived, which holds in any order of delivery. */
struct Run {
    Notice notice;
    char *dest;
    const char *source;
    uint64_t *signal;
    size_t bytes;
    bool is_scattered;
    int seed, pe;

    __host__ __device__ char *dest_of(int i) const
    {
        return dest + (is_scattered ? i * 37 % MESSAGES * (bytes + 24) : i * bytes);
    }
};

static __host__ __device__ void send_run(const Run &run)
{
    for (int i = 0; i < MESSAGES; i++) {
        const char *source = run.source + offset_of(run.seed) + i * run.bytes;
        const bool is_last_set = run.notice == SIGNAL_SET && i == MESSAGES - 1;

        if (run.notice == FENCE_AND_FLAG) {
            shmem_putmem_nbi(run.dest_of(i), source, run.bytes, run.pe);
            shmem_fence();
            shmem_uint64_p(run.signal, ALL_MESSAGES >> (MESSAGES - 1 - i), run.pe);
            continue;
        }
        if (is_last_set)
            shmem_fence();
        shmem_putmem_signal_nbi(run.dest_of(i), source, run.bytes, run.signal,
                                is_last_set ? ALL_MESSAGES : uint64_t(1) << i,
                                run.notice == SIGNAL_SET ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD,
                                run.pe);
    }
}

__global__ void send_in_kernel(Run run)
{
    send_run(run);
}

__global__ void receive_in_kernel(Run run)
{
    __shared__ uint64_t signal;

    for (uint64_t checked = 0; checked != ALL_MESSAGES;) {
        if (rank() == 0)
            AWAIT((signal = shmem_signal_fetch(run.signal)) & ~checked);
        __syncthreads();

        const uint64_t arrived = signal & ~checked;
        for (int i = MESSAGES - 1; i >= 0; i--)
            EXPECT(!(arrived >> i & 1) ||
                   has_data(run.dest_of(i), run.bytes, run.seed, i * run.bytes));
        checked = arrived ? checked | arrived : ALL_MESSAGES;
        __syncthreads();
    }
}

static void receive_on_cpu(const Run &run)
{
    const double start = seconds();
    uint64_t checked = 0, wrong = 0;

    while (checked != ALL_MESSAGES && seconds() - start < WAIT_SECONDS) {
        const uint64_t arrived = shmem_signal_fetch(run.signal) & ~checked;

        for (int i = MESSAGES - 1; i >= 0; i--)
            if (arrived >> i & 1 &&
                memcmp(run.dest_of(i), data_of(run.seed) + i * run.bytes, run.bytes) != 0)
                wrong |= uint64_t(1) << i;
        checked |= arrived;
    }
    if (wrong != 0 || checked != ALL_MESSAGES)
        report(__FILE__, __LINE__, "messages %#lx came after their signals, and %#lx had none",
               wrong, ~checked);
}

static void test_run(bool by_kernel, Memory data, Memory signal, Notice notice, bool is_scattered)
{
    static const size_t sizes[] = {8, 1000, 40000};
    static uint64_t state;
    const bool from_gpu = next_random(&state) % 2 || by_kernel;
    const Run run = {notice,
                     data.start,
                     from_gpu ? table : data_of(0),
                     word_of(signal.start),
                     sizes[next_random(&state) % COUNT(sizes)],
                     is_scattered,
                     next_seed(),
                     job.npes - 1};

    begin_step("a %s sends %s messages of %zu bytes from %s memory to the %s, with %s in the %s",
               by_kernel ? "kernel" : "CPU", is_scattered ? "scattered" : "adjacent", run.bytes,
               from_gpu ? "GPU" : "host", data.name, notice_names[notice], signal.name);
    clear_word(signal);
    shmem_barrier_all();
    if (job.me == 0) {
        usleep(300); /* The receiver is polling by then. */
        if (by_kernel)
            send_in_kernel<<<1, 1>>>(run);
        else
            send_run(run);
    } else if (job.me == run.pe && data.start == gpu.start) {
        receive_in_kernel<<<1, 512>>>(run);
    } else if (job.me == run.pe) {
        receive_on_cpu(run);
    }
    VERIFY_KERNELS();
    shmem_barrier_all();
    VERIFY(job.me != run.pe || read_value(run.signal) == ALL_MESSAGES);
}

static void test_runs(Memory data)
{
    for (const bool by_kernel : {false, true})
        for (const Memory signal : {gpu, host, pinned})
            for (const Notice notice : {FENCE_AND_FLAG, SIGNAL_SET, SIGNAL_ADD})
                for (const bool is_scattered : {false, true})
                    test_run(by_kernel, data, signal, notice, is_scattered);
}

/* ---- Thousands of threads ---- */

constexpr int FLOOD_BLOCKS = 16, FLOOD_THREADS = FLOOD_BLOCKS * 256, FLOOD_ROUNDS = 3;
constexpr size_t FLOOD_BYTES = 512;

/* The threads make some 50,000 calls, so that the device queue wraps around several times. */
__global__ void flood(shmem_ctx_t own_ctx, char *target, const char *source, char *local,
                      unsigned *tickets, int seed, int pe)
{
    const size_t thread = blockIdx.x * blockDim.x + threadIdx.x, start = thread * FLOOD_BYTES;
    shmem_ctx_t ctx = thread % 3 ? SHMEM_CTX_DEFAULT : own_ctx;

    for (int round = 0; round < FLOOD_ROUNDS; round++) {
        const size_t bytes = round == 0 ? FLOOD_BYTES : 1 + (thread * 7 + round) % FLOOD_BYTES;
        const int now = seed + round;

        shmem_ctx_putmem_nbi(ctx, target + start, source + offset_of(now) + start, bytes, pe);
        shmem_ctx_quiet(ctx);
        shmem_ctx_getmem_nbi(ctx, local + start, target + start, bytes, pe);
        shmem_ctx_quiet(ctx);
        for (size_t i = start; i < start + bytes; i++)
            EXPECT(local[i] == byte_of(now, i));
        EXPECT(shmem_ctx_char_g(ctx, target + start, pe) == byte_of(now, start));

        const uint64_t ticket = shmem_ctx_uint64_atomic_fetch_add(ctx, word_of(target), 1, pe);
        EXPECT(ticket < FLOOD_THREADS * FLOOD_ROUNDS && atomicAdd(&tickets[ticket], 1U) == 0);
    }
}

static void test_flood(Memory target)
{
    unsigned *tickets = (unsigned *)(fetched + FLOOD_THREADS * FLOOD_BYTES);

    begin_step("%d threads call on the %s", FLOOD_THREADS, target.name);
    CUDA(cudaMemset(tickets, 0, FLOOD_THREADS * FLOOD_ROUNDS * sizeof *tickets));
    clear_word(target);
    shmem_barrier_all();
    flood<<<FLOOD_BLOCKS, FLOOD_THREADS / FLOOD_BLOCKS>>>(contexts[0], target.start, table, fetched,
                                                          tickets, next_seed(), job.next);
    VERIFY_KERNELS();
    shmem_barrier_all();
    VERIFY(read_value(word_of(target.start)) == FLOOD_THREADS * FLOOD_ROUNDS);
}

/* ---- A kernel's local operands ---- */

constexpr size_t STACK_BYTES = 601, SHARED_BYTES = 40001;
constexpr int REUSES = 6;

#define BY_THREAD_OR_BLOCK(name, ...) \
    (size() == 1 ? shmem_##name(__VA_ARGS__) : shmemx_##name##_block(__VA_ARGS__))

static __device__ void quiet_block()
{
    shmem_quiet();
    __syncthreads();
}

/* Without `global`, one thread uses its stack and a block uses shared memory. */
__global__ void reuse_operand(char *target, char *global, size_t bytes, int seed, int pe)
{
    __shared__ char in_shared_memory[SHARED_BYTES];
    char on_stack[STACK_BYTES];
    char *local = global ? global : size() == 1 ? on_stack : in_shared_memory;

    for (int round = 0; round <= REUSES; round++) {
        char *dest = target + round * bytes;

        for (size_t i = rank(); i < bytes; i += size())
            local[bytes - 1 - i] = byte_of(seed + round, bytes - 1 - i);
        if (round == REUSES) {
            quiet_block();
        } else if (round % 3 == 0) {
            BY_THREAD_OR_BLOCK(putmem_nbi, dest, local, bytes, pe);
            quiet_block();
        } else if (round % 3 == 1) {
            BY_THREAD_OR_BLOCK(putmem, dest, local, bytes, pe);
        } else {
            BY_THREAD_OR_BLOCK(putmem_signal, dest, local, bytes, word_of(target), 1,
                               SHMEM_SIGNAL_ADD, pe);
        }
    }
    for (int round = 0; round < REUSES; round++) {
        if (round % 2) {
            BY_THREAD_OR_BLOCK(getmem, local, target + round * bytes, bytes, pe);
        } else {
            BY_THREAD_OR_BLOCK(getmem_nbi, local, target + round * bytes, bytes, pe);
            quiet_block();
        }
        EXPECT(has_data(local, bytes, seed + round));
    }
}

static void test_operand(Memory target, Memory local, int threads, size_t bytes)
{
    const int seed = next_seed();

    begin_step("%d threads reuse %zu bytes of %s, with a target in the %s", threads, bytes,
               local.name, target.name);
    clear_word(target);
    shmem_barrier_all();
    reuse_operand<<<1, threads>>>(target.start, local.start, bytes, seed, job.next);
    VERIFY_KERNELS();
    shmem_barrier_all();
    for (int round = 0; round < REUSES; round++)
        VERIFY_DATA(target.start + round * bytes, bytes, seed + round);
    VERIFY(read_value(word_of(target.start)) == REUSES / 3);
}

static void test_operands(Memory target, char *from_malloc)
{
    for (const size_t bytes : {size_t(8), STACK_BYTES})
        test_operand(target, {"the stack", nullptr}, 1, bytes);
    for (const size_t bytes : {size_t(8), SHARED_BYTES})
        test_operand(target, {"shared memory", nullptr}, 256, bytes);
    for (const Memory local :
         {Memory{"cudaMalloc", from_malloc}, Memory{"the GPU heap", fetched}}) {
        test_operand(target, local, 1, 8);
        test_operand(target, local, 1, 5000);
        test_operand(target, local, 256, MIB);
    }
}

/* ---- A program that is blocked in CUDA ---- */

__global__ void exchange(char *target, const char *source, char *local, int sig_op, int pe)
{
    /* By then the CPU is inside cudaMemcpy. */
    for (const double start = seconds_on_gpu(); seconds_on_gpu() - start < 0.02;)
        continue;
    shmemx_putmem_signal_nbi_block(target, source, MIB, word_of(target), 1, sig_op, pe);
    shmemx_getmem_nbi_block(local, target + MIB, MIB, pe);
    quiet_block();
    if (rank() == 0)
        AWAIT(shmem_signal_fetch(word_of(target)) == 1);
    shmemx_getmem_block(local + MIB, target, MIB, shmem_my_pe());
}

static void test_blocked_program(Memory target, int sig_op)
{
    const int seed = next_seed();

    begin_step("a kernel waits for data in the %s and SIGNAL_%s, during cudaMemcpy", target.name,
               sig_op == SHMEM_SIGNAL_SET ? "SET" : "ADD");
    clear_word(target);
    copy_bytes(target.start + MIB, data_of(seed + 32 + job.me), MIB);
    shmem_barrier_all();
    exchange<<<1, 256>>>(target.start, table + offset_of(seed + job.me), fetched, sig_op, job.next);
    VERIFY_DATA(fetched, MIB, seed + 32 + job.next);
    VERIFY_DATA(fetched + MIB, MIB, seed + job.previous);
    VERIFY_KERNELS();
    shmem_barrier_all();
}

/* ---- Blocks of 1024 threads, in kernels with no __launch_bounds__ ---- */

constexpr size_t WIDE_THREADS = 1024, WIDE_ROUNDS = 3, WIDE_COUNT = 4 * WIDE_THREADS;

__global__ void put_by_block(long *dest, const long *source, size_t count, int rounds, int pe)
{
    for (int i = 0; i < rounds; i++)
        shmemx_long_put_nbi_block(dest + i * count, source + i * count, count, pe);
}

__global__ void put_by_thread(long *dest, const long *source, size_t count, int rounds, int pe)
{
    const size_t share = count / blockDim.x;

    for (size_t i = threadIdx.x * share; i < rounds * count; i += count)
        shmem_long_put(dest + i, source + i, share, pe);
}

__global__ void get_by_warp(long *dest, const long *source, size_t count, int rounds, int pe)
{
    const size_t share = count / (blockDim.x / 32);

    for (size_t i = threadIdx.x / 32 * share; i < rounds * count; i += count)
        shmemx_long_get_warp(dest + i, source + i, share, pe);
}

__global__ void signal_by_warp(long *dest, const long *source, size_t count, int rounds, int pe)
{
    const size_t share = count / (blockDim.x / 32);

    for (size_t i = threadIdx.x / 32 * share; i < rounds * count; i += count)
        shmemx_long_put_signal_nbi_warp(dest + i, source + i, share, word_of((char *)dest), 1,
                                        SHMEM_SIGNAL_ADD, pe);
}

/* All PEs have the same source, so that is also the maximum. */
__global__ void reduce_by_block(long *dest, const long *source, size_t count, int rounds, int)
{
    for (int i = 0; i < rounds; i++)
        shmemx_long_max_reduce_block(SHMEM_TEAM_WORLD, dest + i * count, source + i * count, count);
}

__global__ void broadcast_by_block(long *dest, const long *source, size_t count, int rounds, int)
{
    for (int i = 0; i < rounds; i++)
        shmemx_long_broadcast_block(SHMEM_TEAM_WORLD, dest + i * count, source + i * count, count,
                                    0);
}

static void test_wide_block(const char *name, decltype(&put_by_block) kernel, uint64_t signals = 0)
{
    const int seed = next_seed();

    begin_step("%s with %zu threads", name, WIDE_THREADS);
    clear_word(gpu);
    shmem_barrier_all();
    kernel<<<1, WIDE_THREADS>>>((long *)gpu.start, (long *)(table + offset_of(seed)), WIDE_COUNT,
                                WIDE_ROUNDS, job.next);
    VERIFY(cudaGetLastError() == cudaSuccess);
    VERIFY_KERNELS();
    shmem_barrier_all();
    VERIFY_DATA(gpu.start, WIDE_ROUNDS * WIDE_COUNT * sizeof(long), seed);
    VERIFY(read_value(word_of(gpu.start)) == signals);
}

int main(int argc, char **argv)
{
    char *from_malloc;

    job = start_job(argc, argv);
    CHECK(job.npes > 1);
    begin_step("allocating");
    gpu = {"GPU heap", job.arena};
    host = {"host heap", allocate(SHMEMX_SPACE_HOST, LARGE_BYTES + sizeof(uint64_t))};
    pinned = {"pinned heap", allocate(SHMEMX_SPACE_PINNED, LARGE_BYTES + sizeof(uint64_t))};
    table = allocate(SHMEMX_SPACE_DEVICE, TABLE_BYTES);
    fetched = allocate(SHMEMX_SPACE_DEVICE, 4 * MIB);
    copy_bytes(table, data_of(0), TABLE_BYTES);
    CUDA(cudaMalloc(&from_malloc, MIB));
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (shmem_ctx_t &ctx : contexts)
        CHECK(shmem_ctx_create(0, &ctx) == 0);

    test_wide_block("put_by_block", put_by_block);
    test_wide_block("put_by_thread", put_by_thread);
    test_wide_block("get_by_warp", get_by_warp);
    test_wide_block("signal_by_warp", signal_by_warp, WIDE_ROUNDS * WIDE_THREADS / 32);
    test_wide_block("reduce_by_block", reduce_by_block);
    test_wide_block("broadcast_by_block", broadcast_by_block);
    for (const Memory target : {gpu, host, pinned}) {
        for (const Writer writer : {GPU_SOURCE_FIRST, HOST_SOURCE_FIRST, ONE_THREAD, ONE_BLOCK})
            test_overwriting(target, writer);
        test_runs(target);
    }
    for (const Memory target : {gpu, host}) {
        test_operands(target, from_malloc);
        test_flood(target);
        test_time_to_post(target, target.start == gpu.start ? job.is_mapped : is_on_node(job.next));
        test_progress_without_calls(target);
    }
    test_stopped_targets();
    for (const Memory target : {gpu, host})
        for (const int sig_op : {SHMEM_SIGNAL_SET, SHMEM_SIGNAL_ADD})
            test_blocked_program(target, sig_op);
    return end_steps();
}
