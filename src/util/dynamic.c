#include "util/dynamic.h"

#include "util/descriptors.h"

#include <dlfcn.h>
#include <string.h>

bool hy_dynamic_load(const char *file, const hy_dynamic_entry_t *entries, size_t count, void *table,
                     hy_reason_t *why)
{
    hy_reserve_standard_descriptors();

    /* A second copy would bind to the dependencies of the first, which may be another release. */
    void *library = dlopen(basename(file), RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);

    if (!library)
        library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return hy_fail(why, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, entries[i].name);

        if (!function)
            return hy_fail(why, "%s is too old to have %s", file, entries[i].name);
        memcpy((char *)table + entries[i].offset, &function, sizeof function);
    }
    return true;
}
