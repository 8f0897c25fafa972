/* The types of elements, as the buffer protocol and DLPack name them. */
#ifndef HY_PY_TYPES_H
#define HY_PY_TYPES_H

#include <shmemx.h>
#include <stdbool.h>

/* A type is a shmemx_type_t or one of these. SHMEMX_TYPE_BYTE is any that can only be copied. */
enum { HY_PY_BOOL = SHMEMX_TYPE_COMPLEXD + 1, HY_PY_LONGDOUBLE, HY_PY_TYPES };

int hy_py_type_of_format(const char *format, size_t size);
int hy_py_type_of_dlpack(unsigned code, size_t size);

/* True if the elements hold references to Python objects. */
bool hy_py_format_has_objects(const char *format);

/* NumPy's name. */
const char *hy_py_type_name(int type);

/* The alignment that arithmetic on an element of `size` bytes needs. */
size_t hy_py_type_alignment(int type, size_t size);

/* An integer of 32 or 64 bits. */
bool hy_py_type_is_word(int type);

#endif
