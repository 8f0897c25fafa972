/* The meanings of the error codes. */
#include "api/profiling.h"

HY_ROUTINE(const char *, shmemx_strerror, int code)
{
    switch (code) {
    case 0:
        return "success";
    case SHMEMX_ERROR_FAILED:
        return "the call failed; see the message that it printed";
    case SHMEMX_ERROR_ARGUMENT:
        return "an argument is not valid";
    case SHMEMX_ERROR_ORDER:
        return "the call does not fit what was called before";
    case SHMEMX_ERROR_NO_MEMORY:
        return "there is not enough memory";
    case SHMEMX_ERROR_NO_GPU:
        return "there is no GPU";
    case SHMEMX_ERROR_FILE:
        return "a file cannot be read or written";
    case SHMEMX_ERROR_CALLBACK:
        return "a callback failed";
    case SHMEMX_ERROR_PEER:
        return "another PE failed";
    case SHMEMX_ERROR_NO_THREAD:
        return "there is no background thread";
    case SHMEMX_PENDING:
        return "not finished yet";
    default:
        return "unknown error code";
    }
}
