/* The job's private folder. */
#ifndef HY_TOOLS_OSHRUN_FOLDER_H
#define HY_TOOLS_OSHRUN_FOLDER_H

/* The name is chosen first, so that the reaper knows it before the folder exists. */
const char *folder_choose(void);

/* Creates the folder, which only the user can enter. It is removed when oshrun exits. */
void folder_create(void);
void folder_remove(void);

#endif
