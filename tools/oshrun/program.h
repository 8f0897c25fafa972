/* Finding programs. */
#ifndef HY_TOOLS_OSHRUN_PROGRAM_H
#define HY_TOOLS_OSHRUN_PROGRAM_H

#include "words.h"

/* The paths of every executable `name` in PATH. A name with a slash is its own only path. */
words_t program_all_in_path(const char *name);

/* The path of the executable `name` in PATH, for the caller to free; NULL if there is none. */
char *program_in_path(const char *name);

/* The same for the user's program, which may also be in the current folder. Dies if it is not. */
char *program_find(const char *name);

#endif
