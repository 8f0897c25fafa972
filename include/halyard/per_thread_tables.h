/*
 * Expands the typed calls on streams with the includer's HALYARD_PLAIN_ROUTINE, whose statements
 * then begin with the routine's arguments in brackets, and a comma. Not an API.
 */
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...)
#undef HALYARD_ARGUMENTS
#define HALYARD_ARGUMENTS(...) (__VA_ARGS__),
HALYARD_STREAM_FAMILIES_BUT_HALF_VALUES
#undef HALYARD_ARGUMENTS
#define HALYARD_ARGUMENTS(...)
#include <halyard/unbind.h>
