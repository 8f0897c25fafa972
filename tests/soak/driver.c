/*
 * driver launches|kills COUNT MILLISECONDS JOB...: runs jobs in a row, and checks that nothing is
 * left. It adopts orphans, so any process that a job leaves is its child. TMPDIR is a folder of its
 * own.
 */
#include "../support/check.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_US = 200, HANG_US = 30000000, MOST_PES = 5, MOST_WORDS = 16 };

static char **job;
static uint64_t seed = 1;

static long now_us(void)
{
    struct timespec now;

    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Its messages go to the file `said`. */
static pid_t launch(int npes)
{
    char count[] = {(char)('0' + npes), '\0'}, *words[MOST_WORDS] = {"oshrun", "-n", count};
    const int said = open("said", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    for (int i = 0; job[i] && i + 4 < MOST_WORDS; i++)
        words[3 + i] = job[i];

    const pid_t launcher = fork();
    CHECK(said >= 0 && launcher >= 0);
    if (launcher == 0) {
        CHECK(dup2(said, STDERR_FILENO) >= 0 && signal(SIGINT, SIG_DFL) != SIG_ERR);
        execvp(words[0], words);
        _exit(EXIT_FAILURE);
    }
    CHECK(close(said) == 0);
    return launcher;
}

/* Returns the launcher's status, as a shell would, once no process is left. */
static int await_all(pid_t launcher, bool may_leave_orphans)
{
    const long start = now_us();
    int status = -1, how;

    for (pid_t child; (child = waitpid(-1, &how, WNOHANG)) >= 0;) {
        if (child == launcher)
            status = WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
        else if (child > 0)
            CHECK(may_leave_orphans);
        else
            usleep(POLL_US);
        if (now_us() - start > HANG_US) {
            CHECK(status >= 0 || kill(launcher, SIGKILL) == 0);
            CHECK(!"the job hangs");
        }
    }
    CHECK(errno == ECHILD);
    return status;
}

/* So many `lines` must be Halyard's. PMIx and UCX may add theirs if a PE dies while it connects. */
static void expect_end(int status, int wanted_status, int lines, const char *text)
{
    char said[1 << 16] = "", pattern[256];
    FILE *file = fopen("said", "r");
    glob_t files;

    CHECK(file != NULL);
    CHECK(fread(said, 1, sizeof said - 1, file) < sizeof said && fclose(file) == 0);
    for (const char *rest = said; (rest = strstr(rest, "halyard: ")); rest++)
        lines--;
    if (status != wanted_status || lines != 0 || !strstr(said, text) || (status == 0 && *said)) {
        fprintf(stderr, "status %d for %d, and the messages are:\n%s", status, wanted_status, said);
        exit(EXIT_FAILURE);
    }
    snprintf(pattern, sizeof pattern, "%s/*", getenv("TMPDIR"));
    CHECK(glob(pattern, 0, NULL, &files) == GLOB_NOMATCH);
}

static int draw(int count)
{
    return (int)(next_random(&seed) % (uint64_t)count);
}

static bool is_pe(pid_t process)
{
    char path[64], program[4096] = "";

    snprintf(path, sizeof path, "/proc/%d/exe", process);
    return readlink(path, program, sizeof program - 1) > 0 &&
           strcmp(basename(program), basename(job[0])) == 0;
}

static pid_t any_pe_of(pid_t launcher)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/task/%d/children", launcher, launcher);
    for (const long start = now_us();; usleep(POLL_US)) {
        char list[256] = "", *rest = list;
        FILE *children = fopen(path, "r");
        pid_t chosen = 0;

        CHECK(children != NULL && now_us() - start < HANG_US);
        CHECK(fread(list, 1, sizeof list - 1, children) < sizeof list && fclose(children) == 0);
        for (int seen = 0, child; (child = (int)strtol(rest, &rest, 10)) > 0;)
            if (is_pe(child) && draw(++seen) == 0)
                chosen = child;
        if (chosen)
            return chosen;
    }
}

/* Returns how long it took until all was gone. Half of the kills fall within `span_us` of the
 * start. */
static long kill_once(long span_us)
{
    static const struct {
        bool is_for_pe;
        int signal;
    } blows[] = {{true, SIGKILL},  {true, SIGKILL}, {true, SIGTERM},
                 {false, SIGTERM}, {false, SIGINT}, {false, SIGKILL}};
    const int blow = draw(COUNT(blows)), number = blows[blow].signal;
    const bool is_for_pe = blows[blow].is_for_pe;
    const pid_t launcher = launch(2 + draw(MOST_PES - 1));

    usleep((useconds_t)draw(2 * (int)span_us));
    CHECK(kill(is_for_pe ? any_pe_of(launcher) : launcher, number) == 0);

    const long start = now_us();
    expect_end(await_all(launcher, !is_for_pe && number == SIGKILL), 128 + number, is_for_pe,
               is_for_pe ? "was killed by signal" : "");
    return now_us() - start;
}

int main(int argc, char **argv)
{
    CHECK(argc > 4 && getenv("TMPDIR") && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);

    const bool kills = strcmp(argv[1], "kills") == 0;
    const long count = strtol(argv[2], NULL, 10), span_us = 1000 * strtol(argv[3], NULL, 10);
    const char *seed_text = getenv("TEST_SEED");
    long longest = 0, sum = 0;

    job = argv + 4;
    seed = seed_text ? strtoull(seed_text, NULL, 10) : seed;
    for (long i = 0; i < count; i++) {
        long took = -now_us();

        if (kills) {
            took = kill_once(span_us);
        } else {
            expect_end(await_all(launch(1 + draw(MOST_PES)), false), 0, 0, "");
            took += now_us();
        }
        longest = took > longest ? took : longest;
        sum += took;
    }
    printf("%ld %s: all was gone after %ld ms on average, and %ld ms at most\n", count, argv[1],
           sum / count / 1000, longest / 1000);
    return EXIT_SUCCESS;
}
