#include "types.h"

#include <string.h>

/* Each type has a format of the struct module, a code of DLPack's (or -1), and a size. */
static const struct {
    const char *name, *formats;
    int dlpack_code;
    size_t size;
} types[HY_PY_TYPES] = {
    [SHMEMX_TYPE_BYTE] = {"opaque data", "", -1, 0},
    [SHMEMX_TYPE_INT8] = {"int8", "b", 0, 1},
    [SHMEMX_TYPE_UINT8] = {"uint8", "Bc", 1, 1},
    [SHMEMX_TYPE_INT16] = {"int16", "h", 0, 2},
    [SHMEMX_TYPE_UINT16] = {"uint16", "H", 1, 2},
    [SHMEMX_TYPE_INT32] = {"int32", "il", 0, 4},
    [SHMEMX_TYPE_UINT32] = {"uint32", "IL", 1, 4},
    [SHMEMX_TYPE_INT64] = {"int64", "lqn", 0, 8},
    [SHMEMX_TYPE_UINT64] = {"uint64", "LQN", 1, 8},
    [SHMEMX_TYPE_HALF] = {"float16", "e", 2, 2},
    [SHMEMX_TYPE_BFLOAT16] = {"bfloat16", "", 4, 2},
    [SHMEMX_TYPE_FLOAT] = {"float32", "f", 2, 4},
    [SHMEMX_TYPE_DOUBLE] = {"float64", "d", 2, 8},
    [SHMEMX_TYPE_COMPLEXF] = {"complex64", "F", 5, 8},
    [SHMEMX_TYPE_COMPLEXD] = {"complex128", "D", 5, 16},
    [HY_PY_BOOL] = {"bool", "?", 6, 1},
    [HY_PY_LONGDOUBLE] = {"longdouble", "g", -1, sizeof(long double)},
};

int hy_py_type_of_format(const char *format, size_t size)
{
    const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

    if (*format == '@' || *format == '=' || *format == '^' || *format == native_order)
        format++;
    if (*format == 'Z')
        format = strcmp(format, "Zf") == 0 ? "F" : strcmp(format, "Zd") == 0 ? "D" : format;
    if (format[0] == '\0' || format[1] != '\0')
        return SHMEMX_TYPE_BYTE;
    for (int type = SHMEMX_TYPE_INT8; type < HY_PY_TYPES; type++)
        if (types[type].size == size && strchr(types[type].formats, *format))
            return type;
    return SHMEMX_TYPE_BYTE;
}

int hy_py_type_of_dlpack(unsigned code, size_t size)
{
    for (int type = SHMEMX_TYPE_INT8; type < HY_PY_TYPES; type++)
        if (types[type].size == size && types[type].dlpack_code == (int)code)
            return type;
    return SHMEMX_TYPE_BYTE;
}

bool hy_py_format_has_objects(const char *format)
{
    /* The names of a structure's fields stand between colons. */
    for (bool is_in_name = false; *format; format++) {
        is_in_name ^= *format == ':';
        if (*format == 'O' && !is_in_name)
            return true;
    }
    return false;
}

const char *hy_py_type_name(int type)
{
    return types[type].name;
}

size_t hy_py_type_alignment(int type, size_t size)
{
    if (type == SHMEMX_TYPE_BYTE)
        return 1;
    return type == SHMEMX_TYPE_COMPLEXF || type == SHMEMX_TYPE_COMPLEXD ? size / 2 : size;
}

bool hy_py_type_is_word(int type)
{
    return type >= SHMEMX_TYPE_INT32 && type <= SHMEMX_TYPE_UINT64;
}
