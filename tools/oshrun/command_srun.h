/* Translates oshrun's options into srun's. */
#ifndef HY_TOOLS_OSHRUN_COMMAND_SRUN_H
#define HY_TOOLS_OSHRUN_COMMAND_SRUN_H

#include "options.h"

void command_for_srun(words_t *command, const options_t *options);

#endif
