/* The executable's writable data, moved into a memfd so that other PEs can map it. */
#ifndef HY_MEMORY_IMAGE_H
#define HY_MEMORY_IMAGE_H

#include "memory/region.h"

typedef struct {
    char *start; /* Whole pages. */
    size_t bytes;
    size_t from_file; /* The leading bytes that the executable's file supplies. */
    size_t offset;    /* In the memfd. */
} hy_image_part_t;

typedef struct {
    hy_image_part_t parts[HY_MOST_STATIC_REGIONS];
    int nparts;
    size_t bytes; /* Of all parts. */
    int fd;       /* -1 if the data could not be moved. */

    char *constants; /* The read-only part, which stays where it is. */
    size_t constant_bytes;
} hy_image_t;

/*
 * Finds the data and, if that is safe, moves it. It is not safe once a second thread exists, whose
 * writes during the move would be lost, so the library's constructor calls this. Nor is it in a
 * library that was opened at run time, after other fork handlers. Later calls only return the
 * result.
 */
const hy_image_t *hy_image_capture(void);

#endif
