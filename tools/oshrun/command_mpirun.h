/* Translates oshrun's options into those of prterun or Open MPI's mpirun. */
#ifndef HY_TOOLS_OSHRUN_COMMAND_MPIRUN_H
#define HY_TOOLS_OSHRUN_COMMAND_MPIRUN_H

#include "launcher.h"
#include "options.h"

void command_for_mpirun(words_t *command, const options_t *options, dialect_t dialect);

#endif
