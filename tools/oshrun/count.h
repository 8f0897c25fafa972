/* Numbers of PEs and of slots. */
#ifndef HY_TOOLS_OSHRUN_COUNT_H
#define HY_TOOLS_OSHRUN_COUNT_H

enum { MOST_PES = 1000000 };

/* 0 unless `text`, which may be NULL, is a whole number from 1 to MOST_PES. */
int count_parse(const char *text);

#endif
