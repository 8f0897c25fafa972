#include "util/caller.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FRAMES = 16 };

static const struct link_map *object_of(const void *address)
{
    struct link_map *object = NULL;
    Dl_info info;

    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

void *hy_caller_find(void)
{
    static const char of_the_library;
    const struct link_map *library = object_of(&of_the_library);
    void *frames[MOST_FRAMES];
    const int count = library && library->l_name[0] ? backtrace(frames, MOST_FRAMES) : 0;

    /*
     * A sanitizer's frame may precede the library's. One byte before a return address lies within
     * the call instruction.
     */
    for (int i = 1; i < count; i++)
        if (object_of(frames[i - 1]) == library && object_of(frames[i]) != library)
            return (char *)frames[i] - 1;
    return NULL;
}

hy_name_t hy_caller_name(void *caller)
{
    const struct link_map *object = caller ? object_of(caller) : NULL;
    hy_name_t name = {"an unknown place"};

    if (object)
        snprintf(name.text, sizeof name.text, "%.80s+%#zx",
                 object->l_name[0] ? basename(object->l_name) : program_invocation_short_name,
                 (size_t)((uintptr_t)caller - object->l_addr));
    return name;
}
