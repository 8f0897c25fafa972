/*
 * Halyard's copies against cudaMemcpyAsync and a synchronize, in alternating rounds. Run as one PE:
 *
 *     bench/copy [all] [no-threads] [lone] [rate] [techniques] [busy]
 */
#include "copies.cuh"

#include <atomic>
#include <cmath>
#include <cstring>
#include <thread>

static const size_t SIZES[] = {8,         64,      512,     4 * KIB,  16 * KIB, 64 * KIB,
                               256 * KIB, 1 * MIB, 4 * MIB, 16 * MIB, 48 * MIB, 96 * MIB};
static const char *const DIRECTIONS[] = {"to GPU", "from GPU"};
static const char *const PATTERNS[] = {"back to back", "buffer in use", "lone calls"};

static void print_heading(const char *part, const Copies &copies)
{
    printf("\n%s: %s, %s\n%-18s", part, DIRECTIONS[copies.direction], PATTERNS[copies.pattern], "");
    for (const size_t bytes : SIZES)
        printf(" %7s", size_name(bytes).c_str());
    printf("   4K-4M\n");
}

/* The last column is a geometric mean. */
static void print_ratios(const char *name, const std::vector<double> &times,
                         const std::vector<double> &cuda_times)
{
    double logarithms = 0, count = 0;

    printf("%-18s", name);
    for (size_t i = 0; i < times.size(); i++) {
        printf(" %6.0f%%", 100 * times[i] / cuda_times[i]);
        if (SIZES[i] >= 4 * KIB && SIZES[i] <= 4 * MIB) {
            logarithms += std::log(times[i] / cuda_times[i]);
            count++;
        }
    }
    printf(" %6.1f%%\n", 100 * std::exp(logarithms / count));
}

static void compare(Session &session, const char *part, Copies copies, int methods)
{
    const int rounds = copies.pattern == ISOLATED ? 41 : ROUNDS;
    std::vector<double> medians[PUT_OR_GET + 1];

    for (const size_t bytes : SIZES) {
        std::vector<double> times[PUT_OR_GET + 1];

        copies.bytes = bytes;
        for (int round = 0; round < rounds; round++)
            for (int method = 0; method < methods; method++)
                times[method].push_back(session.time_round(copies, Method(method)));
        for (int method = 0; method < methods; method++)
            medians[method].push_back(median_of(times[method]));
    }
    print_heading(part, copies);
    printf("%-18s", "cudaMemcpy, us");
    for (const double time : medians[CUDA_MEMCPY])
        printf(" %7.*f", time < 1000, time);
    printf("\n");
    print_ratios("shmemx_memcpy", medians[SHMEMX_MEMCPY], medians[CUDA_MEMCPY]);
    if (methods > PUT_OR_GET)
        print_ratios(copies.direction == TO_GPU ? "putmem and quiet" : "getmem",
                     medians[PUT_OR_GET], medians[CUDA_MEMCPY]);
}

static void run(const char *part, const Settings &settings, std::initializer_list<Pattern> patterns,
                int methods = PUT_OR_GET + 1)
{
    Session session(settings);

    for (const Pattern pattern : patterns)
        for (const Direction direction : {TO_GPU, FROM_GPU})
            compare(session, part, {direction, pattern, 0}, methods);
}

static void run_rates()
{
    Session session({});

    printf("\n");
    for (const bool by_value : {true, false}) {
        std::vector<double> rates(ROUNDS);

        for (double &rate : rates)
            rate = session.put_rate(by_value);
        printf("8-byte %s: %.1f million a second\n", by_value ? "p" : "putmem", median_of(rates));
    }
}

/* The built-in tables leave large copies to the driver if there are no threads. This does not. */
static void run_techniques()
{
    const char *table = "16K:2K:8:0,64K:4K:16:0,4M:16K:64:0,1G:256K:16:0";
    const Settings with_service = {{"HALYARD_COPY_TO_GPU", table},
                                   {"HALYARD_COPY_FROM_GPU", table}};
    Settings alone = with_service;

    alone.emplace_back("HALYARD_COPY_AGENT", "off");
    run("ring alone", alone, {BACK_TO_BACK}, PUT_OR_GET);
    run("ring and service kernel", with_service, {BACK_TO_BACK}, PUT_OR_GET);
    run("ring and threads", {alone.back()}, {BACK_TO_BACK}, PUT_OR_GET);
}

/* The program's own threads spin on all the other cores. */
static void run_beside_busy_threads()
{
    std::atomic<bool> is_over(false);
    std::vector<std::thread> threads((size_t)count_cores() - 1);

    for (std::thread &thread : threads)
        thread = std::thread([&] {
            while (!is_over.load(std::memory_order_relaxed))
                continue;
        });
    run("busy cores", {}, {BACK_TO_BACK}, PUT_OR_GET);
    is_over.store(true, std::memory_order_relaxed);
    for (std::thread &thread : threads)
        thread.join();
}

int main(int argc, char **argv)
{
    const std::pair<const char *, void (*)()> parts[] = {
        {"all",
         [] {
             run("all", {}, {BACK_TO_BACK, IN_USE});
         }},
        {"no-threads",
         [] {
             run("no threads", {{"HALYARD_COPY_THREADS", "0"}}, {BACK_TO_BACK, IN_USE});
         }},
        {"lone", [] { run("all", {}, {ISOLATED}); }},
        {"rate", run_rates},
        {"techniques", run_techniques},
        {"busy", run_beside_busy_threads}};
    std::vector<void (*)()> chosen;

    for (const auto &part : parts)
        if (argc == 1 || std::any_of(argv + 1, argv + argc,
                                     [&](const char *word) { return !strcmp(word, part.first); }))
            chosen.push_back(part.second);
    if ((int)chosen.size() < argc - 1) {
        fprintf(stderr, "usage: %s [all] [no-threads] [lone] [rate] [techniques] [busy]\n",
                argv[0]);
        return 2;
    }
    printf("cores: %d\n", count_cores());
    for (const auto part : chosen)
        part();
    return 0;
}
