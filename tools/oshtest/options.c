#include "options.h"

#include "util/parse.h"
#include "util/tool_names.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 15 };

static const char usage[] =
    "Usage: " HY_OSHTEST " [options], started as a job: " HY_OSHRUN " -n 8 " HY_OSHTEST "\n"
    "Test whether Halyard is right and fast on this machine, for each kind of caller,\n"
    "memory and path that the job has.\n"
    "\n"
    "  --json FILE    also write the results as JSON; - prints only that\n"
    "  --time TIME    spend this long on the ordering tests, such as 90 or 5m (default 15)\n"
    "  -h, --help     print this\n"
    "  -V, --version  print the version\n"
    "\n"
    "The exit status is 1 if any data was wrong.\n";

static bool is_first_process(void)
{
    const char *rank = getenv("PMIX_RANK");

    return !rank || strcmp(rank, "0") == 0;
}

static _Noreturn void print_and_exit(const char *text)
{
    if (is_first_process())
        fputs(text, stdout);
    exit(EXIT_SUCCESS);
}

/* The others wait, or the launcher would end the first before it has printed. */
static _Noreturn void refuse(const char *word, const char *fault)
{
    if (is_first_process())
        fprintf(stderr, "halyard: " HY_OSHTEST ": \"%s\" %s; see " HY_OSHTEST " --help\n", word,
                fault);
    else
        (void)sleep(1);
    exit(STATUS_USAGE);
}

options_t options_parse(int argc, char **argv)
{
    static const struct option known[] = {{"json", required_argument, NULL, 'j'},
                                          {"time", required_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    options_t options = {.seconds = DEFAULT_SECONDS};

    for (int option; (option = getopt_long(argc, argv, ":hV", known, NULL)) != -1;) {
        if (option == 'h')
            print_and_exit(usage);
        if (option == 'V')
            print_and_exit(HY_OSHTEST " (Halyard) " PACKAGE_VERSION "\n");
        if (option == 'j')
            options.json = optarg;
        else if (option != 't')
            refuse(option == '?' && optopt != 0 ? (char[]){'-', (char)optopt, 0} : argv[optind - 1],
                   option == ':' ? "needs a value" : "is no option");
        else if (!hy_parse_seconds(optarg, &options.seconds))
            refuse(optarg, "is no time such as " HY_SECONDS_FORMS);
    }
    if (optind < argc)
        refuse(argv[optind], "is no option");
    return options;
}
