#include "graph/files.h"

#include "graph/transfer.h"
#include "rma/check.h"
#include "util/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING_BYTES (4 * HY_MIB)

enum { DESCRIPTOR, BUFFER, BYTES, OFFSET };
enum { OLD_PATH, NEW_PATH, PATHS };
enum { MODE = 0666, MAX_PATH_CHARS = 200, MAX_RENAME_PATH_CHARS = 130 };

static const char *remedy(int error)
{
    switch (error) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case ENAMETOOLONG:
        return "check the path";
    case EACCES:
    case EPERM:
    case EROFS:
        return "check the permissions";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "make room, or write elsewhere";
    case EBADF:
        return "open it with the right flags, and put the close after this node";
    case EXDEV:
        return "keep both paths in one file system";
    case EMFILE:
        return "close files sooner, or raise ulimit -n";
    default:
        return "check the node's arguments and the file system";
    }
}

/* The end of a long path says more than its start. */
static const char *end_of(const char *path, size_t max_chars)
{
    return path + hy_saturating_subtract(strlen(path), max_chars);
}

static bool lacks_descriptors(int error)
{
    return error == EMFILE || error == ENFILE;
}

static int path_error(const char *action, const char *path, int error, hy_reason_t *why)
{
    hy_fail(why, "cannot %s %s: %s; %s", action, end_of(path, MAX_PATH_CHARS), strerror(error),
            remedy(error));
    return lacks_descriptors(error) ? HY_NO_DESCRIPTOR : SHMEMX_ERROR_FILE;
}

static void name_file(int file, char path[PATH_MAX])
{
    char link[sizeof "/proc/self/fd/-2147483648"];

    snprintf(link, sizeof link, "/proc/self/fd/%d", file);

    const ssize_t length = readlink(link, path, PATH_MAX - 1);
    if (length > 0)
        path[length] = '\0';
    else
        snprintf(path, PATH_MAX, "descriptor %d", file);
}

static int file_error(const char *action, int file, int error, hy_reason_t *why)
{
    char path[PATH_MAX];

    name_file(file, path);
    (void)path_error(action, path, error, why);
    return SHMEMX_ERROR_FILE;
}

/* A value above INT_MAX must not be truncated into one of the program's descriptors. */
static int file_of(const hy_vertex_t *vertex)
{
    const uint64_t value = hy_vertex_arguments(vertex)[DESCRIPTOR];

    return value <= INT_MAX ? (int)value : -1;
}

/* Pipes and devices have nothing to flush. */
static int flush(int file)
{
    return TEMP_FAILURE_RETRY(fsync(file)) == 0 || errno == EINVAL || errno == EROFS ? 0 : errno;
}

/* Opens the directory that holds `path`. Returns -1 with errno set if it cannot. */
static int open_directory_of(const char *path)
{
    char copy[PATH_MAX];

    snprintf(copy, sizeof copy, "%s", path);
    return (int)TEMP_FAILURE_RETRY(open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

static int flush_and_close_directory(int directory)
{
    const int error = flush(directory);

    return close(directory) == 0 ? error : errno;
}

/*
 * Flushes the directory of a new file, whose name a crash could otherwise lose. A file that holds
 * data either is not new, or its writer has done this already. EACCES is not an error, because a
 * directory may be writable but not readable.
 */
static int flush_directory_entry(int file, const char *path)
{
    struct stat status;

    if (fstat(file, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode) || status.st_size > 0)
        return 0;

    const int directory = open_directory_of(path);
    if (directory >= 0)
        return flush_and_close_directory(directory);

    /* The file may have taken the last descriptor, and creating it cannot be undone. */
    if (lacks_descriptors(errno))
        return syncfs(file) == 0 ? 0 : errno;
    return errno == EACCES ? 0 : errno;
}

int hy_blocking_open(hy_vertex_t *vertex, hy_reason_t *why)
{
    const char *path = (const char *)hy_vertex_arguments(vertex)[0];

    if (!hy_try_local("path", path, why))
        return SHMEMX_ERROR_ARGUMENT;

    hy_reserve_standard_descriptors();

    const int file = (int)TEMP_FAILURE_RETRY(open(path, vertex->option | O_CLOEXEC, MODE));
    if (file < 0)
        return path_error("open", path, errno, why);

    const int error = vertex->option & O_CREAT ? flush_directory_entry(file, path) : 0;
    if (error) {
        (void)close(file); /* Nothing was written, and the first error says more. */
        (void)path_error("create", path, error, why);
        return SHMEMX_ERROR_FILE;
    }
    vertex->value = (uint64_t)file;
    return 0;
}

int hy_blocking_size(hy_vertex_t *vertex, hy_reason_t *why)
{
    const int file = file_of(vertex);
    struct stat status;

    if (fstat(file, &status) != 0)
        return file_error("measure", file, errno, why);
    if (!S_ISREG(status.st_mode))
        return file_error("measure", file, S_ISDIR(status.st_mode) ? EISDIR : ESPIPE, why);
    vertex->value = (uint64_t)status.st_size;
    return 0;
}

static ssize_t read_or_write_some(bool writes, int file, char *buffer, size_t bytes, off_t offset)
{
    const ssize_t count =
        writes ? pwrite(file, buffer, bytes, offset) : pread(file, buffer, bytes, offset);

    if (count >= 0 || errno != ESPIPE)
        return count;
    return writes ? write(file, buffer, bytes) : read(file, buffer, bytes);
}

/* Transfers all bytes, unless a read reaches EOF. Returns the count, or -1 with errno set. */
static ssize_t read_or_write_all(bool writes, int file, char *buffer, size_t bytes, uint64_t offset)
{
    size_t done = 0;

    while (done < bytes) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            read_or_write_some(writes, file, buffer + done, bytes - done, (off_t)(offset + done)));

        if (count == 0 && !writes)
            break;
        if (count == 0)
            errno = ENOSPC;
        if (count <= 0)
            return -1;
        done += (size_t)count;
    }
    return (ssize_t)done;
}

static ssize_t stage_through_host(const hy_vertex_t *vertex, bool writes)
{
    const char *call = hy_vertex_call(vertex);
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    char *on_gpu = (char *)arguments[BUFFER];
    char *staging = hy_allocate(call, 1, hy_min(arguments[BYTES], STAGING_BYTES));
    size_t done = 0;
    ssize_t count;

    do {
        const size_t chunk = hy_min(arguments[BYTES] - done, STAGING_BYTES);

        if (writes)
            hy_gpu_download(call, staging, on_gpu + done, chunk);
        count =
            read_or_write_all(writes, file_of(vertex), staging, chunk, arguments[OFFSET] + done);
        if (!writes && count > 0)
            hy_gpu_upload(call, on_gpu + done, staging, (size_t)count);
        done += (size_t)count;
    } while (count == STAGING_BYTES && done < arguments[BYTES]);

    const int error = errno;
    free(staging);
    errno = error;
    return count < 0 ? -1 : (ssize_t)done;
}

static int read_or_write(hy_vertex_t *vertex, bool writes, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    char *buffer = (char *)arguments[BUFFER];

    vertex->value = 0;
    if (arguments[BYTES] == 0)
        return 0;
    if (!hy_try_local("buf", buffer, why))
        return SHMEMX_ERROR_ARGUMENT;

    const ssize_t count = hy_is_gpu_memory(buffer)
                              ? stage_through_host(vertex, writes)
                              : read_or_write_all(writes, file_of(vertex), buffer, arguments[BYTES],
                                                  arguments[OFFSET]);
    if (count < 0)
        return file_error(writes ? "write" : "read", file_of(vertex), errno, why);
    vertex->value = (uint64_t)count;
    return 0;
}

int hy_blocking_read(hy_vertex_t *vertex, hy_reason_t *why)
{
    return read_or_write(vertex, false, why);
}

int hy_blocking_write(hy_vertex_t *vertex, hy_reason_t *why)
{
    return read_or_write(vertex, true, why);
}

/* The descriptor is gone even if this fails. */
static int flush_and_close(int file, hy_reason_t *why)
{
    const int flags = fcntl(file, F_GETFL);

    if (flags < 0)
        return file_error("close", file, errno, why);

    const int error = (flags & O_ACCMODE) == O_RDONLY ? 0 : flush(file);
    const int code = error ? file_error("flush", file, error, why) : 0;
    return close(file) == 0 || errno == EINTR || code ? code
                                                      : file_error("close", file, errno, why);
}

int hy_blocking_close(hy_vertex_t *vertex, hy_reason_t *why)
{
    return flush_and_close(file_of(vertex), why);
}

int hy_blocking_close_remaining(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_reason_t ignored;
    int first = 0;

    for (const hy_vertex_t *open = vertex->next_open; open; open = open->next_open) {
        const int code = flush_and_close((int)open->value, first ? &ignored : why);

        first = first ? first : code;
    }
    return first;
}

/* The directories are opened first, so that a lack of descriptors leaves everything unchanged. */
int hy_blocking_rename(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    const char *paths[] = {(const char *)arguments[OLD_PATH], (const char *)arguments[NEW_PATH]};
    int directories[] = {-1, -1}, error = 0, code = 0;

    if (!hy_try_local("old_path", paths[OLD_PATH], why) ||
        !hy_try_local("new_path", paths[NEW_PATH], why))
        return SHMEMX_ERROR_ARGUMENT;
    for (int i = 0; i < PATHS && !error; i++) {
        directories[i] = open_directory_of(paths[i]);
        error = directories[i] >= 0 || errno == EACCES ? 0 : errno;
    }
    if (!error && rename(paths[OLD_PATH], paths[NEW_PATH]) != 0)
        error = errno;
    if (error) {
        hy_fail(why, "cannot rename %s to %s: %s; %s",
                end_of(paths[OLD_PATH], MAX_RENAME_PATH_CHARS),
                end_of(paths[NEW_PATH], MAX_RENAME_PATH_CHARS), strerror(error), remedy(error));
        code = lacks_descriptors(error) ? HY_NO_DESCRIPTOR : SHMEMX_ERROR_FILE;
    }

    /* The new name must reach the disk before the removal of the old one does. */
    for (int i = NEW_PATH; i >= OLD_PATH; i--) {
        error = directories[i] >= 0 ? flush_and_close_directory(directories[i]) : 0;
        if (error && !code) {
            (void)path_error("flush the folder of", paths[i], error, why);
            code = SHMEMX_ERROR_FILE;
        }
    }
    return code;
}
