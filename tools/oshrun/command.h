/* oshrun's options, added to a command as another launcher spells them. */
#ifndef HY_TOOLS_OSHRUN_COMMAND_H
#define HY_TOOLS_OSHRUN_COMMAND_H

#include "launcher.h"
#include "options.h"

void command_for_srun(words_t *command, const options_t *options);
void command_for_mpirun(words_t *command, const options_t *options, dialect_t dialect);

#endif
