/* The job's private folder. */
#ifndef HY_TOOLS_OSHRUN_FOLDER_H
#define HY_TOOLS_OSHRUN_FOLDER_H

/* The name comes first, so that the keeper knows it before there is anything to leave behind. */
const char *folder_choose(void);

/* Only the user can enter it. It is removed when oshrun exits. */
void folder_create(void);
void folder_remove(void);

#endif
