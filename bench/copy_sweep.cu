/*
 * Finds the best buffers and threads for each size of copy on this machine, and prints them as
 * settings. Run it as one PE, on as many cores as a PE of the job will have. -v shows every time.
 */
#include "copies.cuh"

#include <cmath>
#include <cstring>

/* Each stands for the sizes up to twice its own. */
static const size_t SIZES[] = {4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 32 * MIB};
static const char *const SETTINGS[] = {"HALYARD_COPY_TO_GPU", "HALYARD_COPY_FROM_GPU"};

/* More threads have to be worth their cores. */
constexpr double GAIN_FOR_MORE_THREADS = 0.95;
constexpr int SWEEP_ROUNDS = 3;

struct Shape {
    size_t buffer, count;
    int threads;
};

struct Best {
    Shape shape = {};
    double time = INFINITY;
};

static std::string describe(const Shape &shape)
{
    return size_name(shape.buffer) + ":" + std::to_string(shape.count) + ":" +
           std::to_string(shape.threads);
}

/* Lists the shapes with the fewest threads first. */
static std::vector<Shape> list_shapes()
{
    static const Shape rings[] = {{KIB, 64, 0},       {2 * KIB, 64, 0},  {4 * KIB, 64, 0},
                                  {8 * KIB, 64, 0},   {16 * KIB, 64, 0}, {32 * KIB, 32, 0},
                                  {32 * KIB, 128, 0}, {64 * KIB, 64, 0}, {128 * KIB, 64, 0},
                                  {256 * KIB, 64, 0}};
    const int most = std::min(count_cores() - 1, 15);
    std::vector<Shape> shapes;

    for (int threads = 0;; threads = std::min(std::max(2 * threads + 1, 3), most)) {
        for (const Shape &ring : rings)
            shapes.push_back({ring.buffer, ring.count, threads});
        if (threads == most)
            return shapes;
    }
}

static bool suits(const Shape &shape, size_t bytes)
{
    return bytes >= shape.buffer * (shape.threads + 1) / 2 && bytes <= shape.buffer * 1024;
}

/* The geometric mean of the times of the two access patterns. */
static double measure(Session &session, Direction direction, size_t bytes, bool is_verbose)
{
    double product = 1;

    for (const Pattern pattern : {BACK_TO_BACK, IN_USE}) {
        std::vector<double> times(SWEEP_ROUNDS);

        for (double &time : times)
            time = session.time_round({direction, pattern, bytes}, SHMEMX_MEMCPY,
                                      std::min(200 * bytes, 32 * MIB));
        product *= median_of(times);
        if (is_verbose)
            fprintf(stderr, "%s%.1f", pattern == IN_USE ? "/" : "=", median_of(times));
    }
    return std::sqrt(product);
}

static void print_table(Direction direction, const Best *best)
{
    printf("export %s=", SETTINGS[direction]);
    for (size_t i = 0; i < std::size(SIZES); i++) {
        const bool is_last = i + 1 == std::size(SIZES);

        if (is_last || describe(best[i].shape) != describe(best[i + 1].shape))
            printf("%s:%s%c", is_last ? "1G" : size_name(2 * SIZES[i]).c_str(),
                   describe(best[i].shape).c_str(), is_last ? '\n' : ',');
    }
}

int main(int argc, char **argv)
{
    const bool is_verbose = argc == 2 && strcmp(argv[1], "-v") == 0;
    Best best[FROM_GPU + 1][std::size(SIZES)];

    if (argc > 1 + is_verbose) {
        fprintf(stderr, "usage: %s [-v]\n", argv[0]);
        return 2;
    }
    for (const Shape &shape : list_shapes()) {
        const std::string row = "1G:" + describe(shape);
        Session session({{SETTINGS[TO_GPU], row}, {SETTINGS[FROM_GPU], row}});

        for (const Direction direction : {TO_GPU, FROM_GPU}) {
            if (is_verbose)
                fprintf(stderr, "%s %s", direction == TO_GPU ? "to" : "from",
                        describe(shape).c_str());
            for (size_t i = 0; i < std::size(SIZES); i++) {
                if (!suits(shape, SIZES[i]))
                    continue;
                if (is_verbose)
                    fprintf(stderr, " %s", size_name(SIZES[i]).c_str());

                const double time = measure(session, direction, SIZES[i], is_verbose);
                Best &known = best[direction][i];
                if (time <
                    known.time * (shape.threads > known.shape.threads ? GAIN_FOR_MORE_THREADS : 1))
                    known = {shape, time};
            }
            if (is_verbose)
                fprintf(stderr, "\n");
        }
    }
    print_table(TO_GPU, best[TO_GPU]);
    print_table(FROM_GPU, best[FROM_GPU]);
    return 0;
}
