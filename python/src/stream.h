/* The `stream` of a call. Each function returns false once it has raised. */
#ifndef HY_PY_STREAM_H
#define HY_PY_STREAM_H

#include "call.h"

/* Makes this a call on the stream that `object` names. */
bool hy_py_stream_parse(hy_py_call_t *call, PyObject *object);

/* Keeps the call's arrays alive until its stream has come this far, unless it is being captured. */
bool hy_py_stream_hold(hy_py_call_t *call);

/* Drops the arrays of all the calls that their streams have passed. */
bool hy_py_stream_release(const hy_py_call_t *call);

#endif
