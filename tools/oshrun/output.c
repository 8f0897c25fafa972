#include "output.h"

#include "message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_BYTES (64 * HY_KIB)
#define LONGEST_LINE (16 * HY_MIB)

/* This is more than a pipe holds. There is a limit because a PE's orphan may write for ever. */
enum { MOST_READS_TO_DRAIN = 1024 };

enum { WRITE_POLL_MS = 100 };

/* Where one of our descriptors leads. Both may lead to the same. */
typedef struct {
    const channel_t *mid_line; /* Whose unfinished line it ends with, if any. */
    bool is_file, is_terminal, is_dropped;
} sink_t;

static sink_t sinks[STDERR_FILENO + 1], *sink_of[STDERR_FILENO + 1];
static bool (*should_drop)(void);
static bool broken;

void output_start(bool (*should_drop_output)(void))
{
    struct stat files[STDERR_FILENO + 1];

    should_drop = should_drop_output;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        must("look at the output", fstat(fd, &files[fd]));
        sinks[fd].is_file = S_ISREG(files[fd].st_mode);
        sinks[fd].is_terminal = isatty(fd);
        sink_of[fd] = files[fd].st_dev == files[STDOUT_FILENO].st_dev &&
                              files[fd].st_ino == files[STDOUT_FILENO].st_ino
                          ? &sinks[STDOUT_FILENO]
                          : &sinks[fd];
    }
}

static bool open_terminal(int target, int ends[2])
{
    struct termios modes;
    struct winsize size;

    if (tcgetattr(target, &modes) != 0 || ioctl(target, TIOCGWINSZ, &size) != 0)
        return false;
    modes.c_oflag &= ~(tcflag_t)OPOST; /* The real terminal does that. */
    return openpty(&ends[0], &ends[1], NULL, &modes, &size) == 0;
}

int channel_open(channel_t *channel, int target, int tag)
{
    const char *action = "open a PE's output";
    int ends[2];

    if (!open_terminal(target, ends))
        must(action, pipe(ends));
    must(action, fcntl(ends[0], F_SETFD, FD_CLOEXEC));
    must(action, fcntl(ends[1], F_SETFD, FD_CLOEXEC));
    must(action, fcntl(ends[0], F_SETFL, O_NONBLOCK));
    *channel = (channel_t){.fd = ends[0], .target = target, .tag = tag};
    return ends[1];
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static void write_all(int fd, const char *data, size_t bytes)
{
    sink_t *sink = sink_of[fd];

    while (bytes > 0 && !broken && !sink->is_dropped) {
        if (!sink->is_file &&
            !must("wait to write",
                  TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLOUT, 0}, 1, WRITE_POLL_MS)))) {
            sink->is_dropped = should_drop();
            continue;
        }

        const ssize_t written =
            TEMP_FAILURE_RETRY(write(fd, data, sink->is_file ? bytes : hy_min(bytes, PIPE_BUF)));
        if (written < 0 && errno == EPIPE) {
            broken = true;
        } else if (written >= 0 || errno != EAGAIN) {
            data += must("write the PEs' output", written);
            bytes -= (size_t)written;
        }
    }
}

/* Output in a file or a pipe is data, to which nothing is added unless tags were asked for. */
static bool may_add_newline(const channel_t *channel)
{
    return channel->tag != CHANNEL_NO_TAG ||
           (sink_of[channel->target]->is_terminal && !channel->is_binary);
}

/* Returns whether `writer`, which is NULL for oshrun itself, starts a line of its own. */
static bool start_line(int target, const channel_t *writer)
{
    const channel_t *before = sink_of[target]->mid_line;

    if (before && before != writer && (!writer || may_add_newline(before)))
        write_all(before->target, "\n", 1);
    sink_of[target]->mid_line = NULL;
    return !before || before != writer;
}

static void write_tagged(const channel_t *channel, size_t bytes, bool is_at_start)
{
    const char *action = "allocate memory";
    char *text = NULL;
    size_t length = 0;
    FILE *stream = must_have(action, open_memstream(&text, &length));

    for (const char *line = channel->buffer, *end = line + bytes, *next; line < end; line = next) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));

        next = newline ? newline + 1 : end;
        if (is_at_start || line > channel->buffer)
            must(action, fprintf(stream, "[%d] ", channel->tag));
        must(action, fwrite(line, (size_t)(next - line), 1, stream) == 1 ? 0 : -1);
    }
    must(action, fclose(stream));
    write_all(channel->target, text, length);
    free(text);
}

/* The loader prints its errors before the library runs, so each PE would repeat them. */
static bool repeats_the_loader(const channel_t *channel, size_t bytes)
{
    static const char *const loader_errors[] = {
        ": error while loading shared libraries: ", ": symbol lookup error: ",
        "' not found (required by "};
    static char *first_message;

    if (channel->target != STDERR_FILENO)
        return false;
    if (first_message)
        return strlen(first_message) == bytes && memcmp(first_message, channel->buffer, bytes) == 0;
    for (size_t i = 0; i < HY_COUNT(loader_errors) && !first_message; i++)
        if (memmem(channel->buffer, bytes, loader_errors[i], strlen(loader_errors[i])))
            first_message = formatted("%.*s", (int)bytes, channel->buffer);
    return false;
}

static void emit(const channel_t *channel, size_t bytes)
{
    const bool is_at_start = start_line(channel->target, channel);

    if (channel->tag == CHANNEL_NO_TAG)
        write_all(channel->target, channel->buffer, bytes);
    else
        write_tagged(channel, bytes, is_at_start);
    if (channel->buffer[bytes - 1] != '\n')
        sink_of[channel->target]->mid_line = channel;
}

static void forward(channel_t *channel, size_t bytes)
{
    if (bytes == 0)
        return;
    if (!repeats_the_loader(channel, bytes))
        emit(channel, bytes);
    channel->length -= bytes;
    memmove(channel->buffer, channel->buffer + bytes, channel->length);
}

void channel_flush(channel_t *channel)
{
    forward(channel, channel->length);
}

/* Text has no control characters but those from \a to \r, and those that terminals obey. */
static bool has_binary_data(const char *data, size_t bytes)
{
    enum { SHIFT_IN = 0x0f, ESCAPE = 0x1b };
    unsigned char found = 0;

    for (size_t i = 0; i < bytes; i++) {
        const unsigned char byte = (unsigned char)data[i];

        found |= (byte < '\a') | ((byte > SHIFT_IN) & (byte < ' ') & (byte != ESCAPE));
    }
    return found;
}

/* Where no newline may follow an unfinished last line, the other PEs' lines go before it. */
static void flush_last_line(channel_t *channel)
{
    if (may_add_newline(channel))
        channel_flush(channel);
}

bool channel_poll(channel_t *channel)
{
    if (channel->fd < 0)
        return false;
    if (channel->capacity - channel->length < READ_BYTES) {
        channel->capacity = 2 * channel->capacity + READ_BYTES;
        channel->buffer = must_have("allocate memory", realloc(channel->buffer, channel->capacity));
    }

    char *fresh = channel->buffer + channel->length;
    const ssize_t got = TEMP_FAILURE_RETRY(read(channel->fd, fresh, READ_BYTES));
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got == 0 || (got < 0 && errno == EIO)) { /* EIO is how a terminal ends. */
        flush_last_line(channel);
        must("close a PE's output", close(channel->fd));
        channel->fd = -1;
        return false;
    }
    channel->length += (size_t)must("read a PE's output", got);

    channel->is_binary = channel->is_binary ||
                         (channel->tag == CHANNEL_NO_TAG && has_binary_data(fresh, (size_t)got));

    const char *newline = memrchr(fresh, '\n', (size_t)got);
    if (newline && !channel->is_binary)
        forward(channel, (size_t)(newline + 1 - channel->buffer));
    if (channel->is_binary || channel->length > LONGEST_LINE)
        channel_flush(channel);
    return true;
}

void channel_drain(channel_t *channel)
{
    for (int reads = 0; reads < MOST_READS_TO_DRAIN && channel_poll(channel);)
        reads++;
    flush_last_line(channel);
}

bool output_is_broken(void)
{
    return broken;
}

void output_start_line(void)
{
    start_line(STDERR_FILENO, NULL);
}
