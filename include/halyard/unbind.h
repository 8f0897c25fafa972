/* Follows each expansion of routines.h, so that the next can bind its macros anew. Not an API. */
#undef HALYARD_ROUTINE
#undef HALYARD_PLAIN_ROUTINE
#undef HALYARD_RETURNING
#undef HALYARD_CALL
#undef HALYARD_PLAIN_CALL
