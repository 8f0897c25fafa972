#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const char usage[] =
    "Usage: oshrun -n PES cg [options] FILE.mtx\n"
    "       oshrun -n PES cg [options] --poisson N\n"
    "Solve A x = b by conjugate gradients. A is symmetric and positive definite, and b is made "
    "from\n"
    "a known x.\n\n"
    "  --poisson N         the 7-point Laplacian on a cube of N by N by N points\n"
    "  --mode MODE         cpu, sync, stream, graph or kernel (default: graph with a GPU, else "
    "cpu)\n"
    "  --tolerance T       stop when the residual is T times that of x = 0 (default: 1e-8)\n"
    "  --max-iterations N  give up after so many (default: 100000)\n"
    "  --repeat N          solve so many times, and report the median time (default: 1)\n"
    "  --product KIND      own or cusparse, in modes sync, stream and graph (default: by the "
    "rows)\n";

/* Every PE has the same mistake. */
__attribute__((noreturn, format(printf, 1, 2))) static void refuse(const char *format, ...)
{
    char cause[200], complaint[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(complaint, sizeof complaint, "%s; see --help", cause);
    agree(complaint);
    abort();
}

static int parse_count(const char *option, int most)
{
    char *end;
    const long count = strtol(optarg, &end, 10);

    if (*end != '\0' || count < 1 || count > most)
        refuse("--%s takes a whole number from 1 to %d, not '%s'", option, most, optarg);
    return (int)count;
}

static double parse_tolerance(void)
{
    char *end;
    const double tolerance = strtod(optarg, &end);

    if (*end != '\0' || !(tolerance >= 1e-16 && tolerance < 1))
        refuse("--tolerance takes a number from 1e-16 to below 1, not '%s'", optarg);
    return tolerance;
}

static product_t parse_product(void)
{
    if (strcmp(optarg, "own") != 0 && strcmp(optarg, "cusparse") != 0)
        refuse("--product takes own or cusparse, not '%s'", optarg);
    return strcmp(optarg, "own") == 0 ? PRODUCT_OWN : PRODUCT_CUSPARSE;
}

static void choose_solver(options_t *options)
{
    const struct {
        const char *name;
        const solver_t *solver;
    } modes[] = {{"cpu", &cpu_solver},
                 {"sync", &sync_solver},
                 {"stream", &stream_solver},
                 {"graph", &graph_solver},
                 {"kernel", &kernel_solver}};
    const bool has_gpus =
        &graph_solver && max_over_pes(!shmemx_space_available(SHMEMX_SPACE_DEVICE)) == 0;
    size_t i = 0;

    if (!options->mode)
        options->mode = has_gpus ? "graph" : "cpu";
    while (i < COUNT(modes) && strcmp(modes[i].name, options->mode) != 0)
        i++;
    if (i == COUNT(modes))
        refuse("--mode takes cpu, sync, stream, graph or kernel, not '%s'", options->mode);
    options->solver = modes[i].solver;
    if (options->solver != &cpu_solver && !has_gpus)
        refuse("--mode %s needs %s; pass --mode cpu", options->mode,
               options->solver ? "a GPU for every PE" : "a build with CUDA");
    if (options->product == PRODUCT_CUSPARSE &&
        (options->solver == &cpu_solver || options->solver == &kernel_solver))
        refuse("--mode %s cannot use cuSPARSE", options->mode);
}

options_t options_parse(int argc, char **argv)
{
    static const struct option known[] = {{"poisson", required_argument, NULL, 'p'},
                                          {"mode", required_argument, NULL, 'm'},
                                          {"tolerance", required_argument, NULL, 't'},
                                          {"max-iterations", required_argument, NULL, 'i'},
                                          {"repeat", required_argument, NULL, 'r'},
                                          {"product", required_argument, NULL, 'k'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    options_t options = {.tolerance = 1e-8, .most_iterations = 100000, .repeats = 1};

    for (int letter; (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        switch (letter) {
        case 'p':
            options.side = parse_count("poisson", 1000000);
            break;
        case 'm':
            options.mode = optarg;
            break;
        case 't':
            options.tolerance = parse_tolerance();
            break;
        case 'i':
            options.most_iterations = parse_count("max-iterations", INT_MAX / 2);
            break;
        case 'r':
            options.repeats = parse_count("repeat", 1000000);
            break;
        case 'k':
            options.product = parse_product();
            break;
        case 'h':
            if (shmem_my_pe() == 0)
                fputs(usage, stdout);
            shmem_finalize();
            exit(EXIT_SUCCESS);
        case ':':
            refuse("%s needs a value", argv[optind - 1]);
        default:
            if (optopt)
                refuse("there is no option -%c", optopt);
            refuse("there is no option %s", argv[optind - 1]);
        }
    }
    if (argc - optind != (options.side == 0))
        refuse("pass either one Matrix Market file or --poisson N");
    options.path = argv[optind];
    choose_solver(&options);
    return options;
}
