/* Keeps the library's descriptors apart from the program's standard ones. */
#ifndef HY_UTIL_DESCRIPTORS_H
#define HY_UTIL_DESCRIPTORS_H

/*
 * Call before opening a descriptor, or before another library does. It fills those of 0, 1 and 2
 * that are closed, so that the program's printf cannot write to our memory or sockets. Reads and
 * writes on them still fail with EBADF, and a program that is executed finds them closed.
 */
void hy_reserve_standard_descriptors(void);

#endif
