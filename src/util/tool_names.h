/* The tools' names, for messages. configure defines them if --program-prefix has changed them. */
#ifndef HY_UTIL_TOOL_NAMES_H
#define HY_UTIL_TOOL_NAMES_H

#ifndef HY_OSHCC
#define HY_OSHCC "oshcc"
#endif
#ifndef HY_OSHINFO
#define HY_OSHINFO "oshinfo"
#endif
#ifndef HY_OSHRUN
#define HY_OSHRUN "oshrun"
#endif
#ifndef HY_OSHTEST
#define HY_OSHTEST "oshtest"
#endif

#endif
