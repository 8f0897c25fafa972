/*
 * Each file of a program tells the library how new its headers are. shmem.h includes this.
 *
 * Not an API.
 */
#ifndef HALYARD_INTERFACE_H
#define HALYARD_INTERFACE_H

/* Raise it in a release whose headers ask anything new of the library. */
#define HALYARD_INTERFACE 2u

#if defined(__GNUC__) && !defined(__CUDACC_RTC__)

#ifdef __cplusplus
extern "C" {
#endif

/* Weak, for a file that wants only the types. */
__attribute__((__weak__, __visibility__("default"))) void halyard_require_interface(unsigned);

#if !defined(HALYARD_LIBRARY) && !defined(__CUDA_ARCH__)
#pragma GCC system_header
__attribute__((__constructor__)) static void halyard_check_interface(void)
{
    if (halyard_require_interface)
        halyard_require_interface(HALYARD_INTERFACE);
}
#endif

#ifdef __cplusplus
}
#endif

#endif

#endif
