/*
 * Binds the statements of halyard/routines.h to the cores of kernels, for the group that
 * `halyard_group` names. halyard/unbind.h undoes it. Not an API.
 */
#define HALYARD_RETURNING(...) __VA_ARGS__
#define HALYARD_CALL(core, ...) halyard::core<halyard_group>(__func__, ctx, __VA_ARGS__)
#define HALYARD_PLAIN_CALL(core, ...) halyard::core<halyard_group>(__func__, __VA_ARGS__)
