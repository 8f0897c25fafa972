/*
 * A round trip between two PEs' GPU memory, driven by the CPU, by a stream and by a kernel. In each
 * step a PE waits for a message, has the GPU work for a while, and sends the message on.
 *
 * Every step forwards what it got into a fresh slot, so a signal that overtook its data would lose
 * it. Kernels and streams are timed by a kernel that only watches, and so adds no launch to a trip.
 */
#include "timing.h"

#include <algorithm>
#include <getopt.h>
#include <shmemx.h>
#include <string.h>
#include <vector>

constexpr int TRIPS = 200, TRIPS_NOT_COUNTED = 10, LEAST_ROUNDS = 2, MOST_THREADS = 1024;
constexpr size_t LARGEST = 128 << 10, SLOT_ALIGNMENT = 256;

struct Game {
    int me;
    size_t bytes, slot_bytes;
    uint64_t work_ns;
    char *slots;
    uint64_t *signal; /* Counts the messages that have come. */

    /* PE 0 has slot 0 from the start, and gets each trip's answer in the next. */
    __host__ __device__ char *source(int trip) const
    {
        return slots + trip * slot_bytes;
    }

    __host__ __device__ char *dest(int trip) const
    {
        return source(trip + me);
    }
};

struct Result {
    std::vector<double> trips;
    double wall_ns = 0, caller_ns = 0, process_ns = 0;
    int rounds = 0;
};

static cudaStream_t stream, watch_stream;
static cudaEvent_t finished;
static uint64_t *stamps; /* Pinned: when PE 0 had the answer of each trip, in nanoseconds. */
static uint64_t cpu_signal;

static void check(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static __device__ uint64_t now_on_gpu()
{
    uint64_t now;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __device__ void work_for(uint64_t nanoseconds)
{
    for (const uint64_t start = now_on_gpu(); now_on_gpu() - start < nanoseconds;)
        continue;
}

__global__ void work(uint64_t nanoseconds)
{
    work_for(nanoseconds);
}

__global__ void watch(uint64_t *signal, uint64_t *result)
{
    __shared__ uint64_t seen[TRIPS];

    for (int trip = 0; trip < TRIPS; trip++) {
        shmem_signal_wait_until(signal, SHMEM_CMP_GT, trip);
        seen[trip] = now_on_gpu();
    }
    for (int trip = 0; trip < TRIPS; trip++)
        result[trip] = seen[trip];
}

/* ---- The three drivers ---- */

/* Its signal is in host memory, where a CPU sees it soonest. */
static void play_on_cpu(const Game &game)
{
    for (int trip = 0; trip < TRIPS; trip++) {
        if (game.me == 1)
            shmem_signal_wait_until(&cpu_signal, SHMEM_CMP_GT, trip);
        if (game.work_ns > 0) {
            work<<<1, 1, 0, stream>>>(game.work_ns);
            check(cudaStreamSynchronize(stream));
        }
        shmem_putmem_signal(game.dest(trip), game.source(trip), game.bytes, &cpu_signal, trip + 1,
                            SHMEM_SIGNAL_SET, 1 - game.me);
        if (game.me == 0) {
            shmem_signal_wait_until(&cpu_signal, SHMEM_CMP_GT, trip);
            stamps[trip] = (uint64_t)nanoseconds();
        }
    }
}

static void play_on_stream(const Game &game)
{
    for (int trip = 0; trip < TRIPS; trip++) {
        shmemx_signal_wait_until_on_stream(game.signal, SHMEM_CMP_GE, trip + game.me, stream);
        if (game.work_ns > 0)
            work<<<1, 1, 0, stream>>>(game.work_ns);
        shmemx_putmem_signal_on_stream(game.dest(trip), game.source(trip), game.bytes, game.signal,
                                       trip + 1, SHMEM_SIGNAL_SET, 1 - game.me, stream);
    }
}

__global__ void __launch_bounds__(MOST_THREADS) play(Game game)
{
    for (int trip = 0; trip < TRIPS; trip++) {
        if (threadIdx.x == 0) {
            shmem_signal_wait_until(game.signal, SHMEM_CMP_GE, trip + game.me);
            if (game.work_ns > 0)
                work_for(game.work_ns);
        }
        shmemx_putmem_signal_block(game.dest(trip), game.source(trip), game.bytes, game.signal,
                                   trip + 1, SHMEM_SIGNAL_SET, 1 - game.me);
    }
}

static void play_in_kernel(const Game &game)
{
    const size_t threads = std::min(std::max(game.bytes / 16, size_t(32)), size_t(MOST_THREADS));

    play<<<1, (unsigned)threads, 0, stream>>>(game);
}

static const struct {
    const char *name;
    void (*play)(const Game &);
} drivers[] = {{"cpu", play_on_cpu}, {"stream", play_on_stream}, {"kernel", play_in_kernel}};
constexpr int DRIVERS = sizeof drivers / sizeof *drivers;

/* ---- Measuring ---- */

static double process_nanoseconds()
{
    timespec now;

    require(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0, "reading the CPU time");
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void set_up_round(const Game &game, std::vector<char> &message)
{
    static unsigned number;

    number++;
    for (size_t i = 0; i < message.size(); i++)
        message[i] = (char)(1 + (i + number) % 251);
    cpu_signal = 0;
    check(cudaMemsetAsync(game.signal, 0, sizeof *game.signal, stream));
    check(cudaMemsetAsync(game.slots, 0, (TRIPS + 1) * game.slot_bytes, stream));
    if (game.me == 0)
        check(cudaMemcpyAsync(game.slots, message.data(), game.bytes, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
}

/* The last wait sleeps, so that it does not count as CPU time. */
static void play_round(const Game &game, void (*driver)(const Game &), Result &result)
{
    std::vector<char> message(game.bytes), arrived(game.bytes);
    const bool is_watched = game.me == 0 && driver != play_on_cpu;

    set_up_round(game, message);
    if (is_watched)
        watch<<<1, 1, 0, watch_stream>>>(game.signal, stamps);
    check(cudaEventRecord(finished, watch_stream));
    shmem_barrier_all();

    const double process_start = process_nanoseconds(), start = nanoseconds();
    driver(game);
    result.caller_ns += nanoseconds() - start;
    check(cudaGetLastError());
    check(cudaEventSynchronize(finished));
    result.wall_ns += nanoseconds() - start;
    result.process_ns += process_nanoseconds() - process_start;
    result.rounds++;

    check(cudaStreamSynchronize(stream));
    shmem_barrier_all();
    check(cudaMemcpy(arrived.data(), game.source(TRIPS - game.me), game.bytes, cudaMemcpyDefault));
    require(arrived == message, "the message arrived");
    for (int trip = TRIPS_NOT_COUNTED; trip < TRIPS && game.me == 0; trip++)
        result.trips.push_back((double)(stamps[trip] - stamps[trip - 1]));
}

/* The driver that has had the least time goes next. PE 0 chooses, and DRIVERS means none. */
static int next_driver(const Result *results, double least_ns)
{
    static int choice, chosen;

    choice = DRIVERS;
    for (int i = 0; i < DRIVERS; i++)
        if ((results[i].wall_ns < least_ns || results[i].rounds < LEAST_ROUNDS) &&
            (choice == DRIVERS || results[i].wall_ns < results[choice].wall_ns))
            choice = i;
    require(shmem_int_broadcast(SHMEM_TEAM_WORLD, &chosen, &choice, 1, 0) == 0, "a broadcast");
    return chosen;
}

static void measure(const Game &game, const char *path, double least_ns, FILE *csv)
{
    Result results[DRIVERS];

    for (int i; (i = next_driver(results, least_ns)) < DRIVERS;)
        play_round(game, drivers[i].play, results[i]);
    if (game.me != 0)
        return;
    printf("%4d %7zu", (int)(game.work_ns / 1000), game.bytes);
    for (int i = 0; i < DRIVERS; i++) {
        std::vector<double> &trips = results[i].trips;
        const double each = 1e-3 / (results[i].rounds * TRIPS);

        std::sort(trips.begin(), trips.end());

        const double figures[] = {trips[trips.size() / 2] * 1e-3,
                                  trips[trips.size() * 99 / 100] * 1e-3,
                                  results[i].caller_ns * each, results[i].process_ns * each};
        printf(" | %7.2f %7.2f %7.2f %7.2f", figures[0], figures[1], figures[2], figures[3]);
        if (csv)
            fprintf(csv, "%s,%d,%zu,%s,%.2f,%.2f,%.2f,%.2f\n", path, (int)(game.work_ns / 1000),
                    game.bytes, drivers[i].name, figures[0], figures[1], figures[2], figures[3]);
    }
    printf("\n");
}

/* Rows are added to the file, so that it can hold both paths. */
static FILE *open_csv(const char *name)
{
    FILE *csv = fopen(name, "a");

    require(csv && fseek(csv, 0, SEEK_END) == 0, "opening the file of --csv");
    if (ftell(csv) == 0)
        fprintf(csv, "path,work_us,bytes,driver,median_us,p99_us,caller_cpu_us,process_cpu_us\n");
    return csv;
}

static void print_heading(const char *path)
{
    cudaDeviceProp gpu;
    int device = 0;

    check(cudaGetDevice(&device));
    check(cudaGetDeviceProperties(&gpu, device));
    printf("%s, path: %s. Microseconds a round trip, and the CPU time of PE 0's calling thread and "
           "process.\n%12s",
           gpu.name, path, "");
    for (const auto &driver : drivers)
        printf(" | %-31s", driver.name);
    printf("\n%4s %7s", "work", "bytes");
    for (int i = 0; i < DRIVERS; i++)
        printf(" | %7s %7s %7s %7s", "median", "99%", "caller", "process");
    printf("\n");
}

static Game start_game()
{
    Game game = {};

    game.me = shmem_my_pe();
    game.slots = (char *)shmemx_space_malloc(SHMEMX_SPACE_DEVICE, (TRIPS + 1) * LARGEST);
    game.signal = (uint64_t *)shmemx_space_malloc(SHMEMX_SPACE_DEVICE, sizeof *game.signal);
    require(shmem_n_pes() == 2 && game.slots && game.signal, "2 PEs, each with a GPU");
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaStreamCreateWithFlags(&watch_stream, cudaStreamNonBlocking));
    check(cudaEventCreateWithFlags(&finished, cudaEventBlockingSync | cudaEventDisableTiming));
    check(cudaMallocHost((void **)&stamps, TRIPS * sizeof *stamps));
    return game;
}

int main(int argc, char **argv)
{
    static const option known[] = {
        {"csv", required_argument, nullptr, 'c'}, {"seconds", required_argument, nullptr, 's'}, {}};
    const char *usage = "the options are --csv FILE, and --seconds S for each driver of a row";
    FILE *csv = nullptr;
    double seconds = 0.1;

    shmem_init();
    for (int letter; (letter = getopt_long(argc, argv, ":", known, nullptr)) != -1;) {
        char *end = nullptr;

        if (letter == 's')
            seconds = strtod(optarg, &end);
        require(letter == 'c' || (letter == 's' && *end == '\0' && seconds >= 0), usage);
        if (letter == 'c' && shmem_my_pe() == 0 && !csv)
            csv = open_csv(optarg);
    }
    require(optind == argc, usage);

    Game game = start_game();
    const char *path = shmemx_device_ptr(game.slots, 1 - game.me) ? "shared" : "proxy";
    if (game.me == 0)
        print_heading(path);
    for (const uint64_t work_ns : {0, 5000, 20000}) {
        for (size_t bytes = 1; bytes <= 2 * LARGEST; bytes *= 4) {
            game.work_ns = work_ns;
            game.bytes = std::min(bytes, LARGEST);
            game.slot_bytes = std::max(game.bytes, SLOT_ALIGNMENT);
            measure(game, path, seconds * 1e9, csv);
        }
    }
    require(!csv || (!ferror(csv) && fclose(csv) == 0), "writing the file of --csv");
    shmem_finalize();
    return 0;
}
