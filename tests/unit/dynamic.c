/* A library that the program has loaded is used, whichever folder Halyard was configured with. */
#include "util/dynamic.h"
#include "../support/check.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

typedef struct {
    const char *(*gnu_get_libc_version)(void);
} table_t;

int main(void)
{
    static const hy_dynamic_entry_t entries[] = {HY_DYNAMIC_ENTRY(table_t, gnu_get_libc_version)};
    table_t table = {0};
    hy_reason_t why;

    CHECK(hy_dynamic_load("/another/folder/" LIBC_SO, entries, 1, &table, &why));
    CHECK((void *)table.gnu_get_libc_version == dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
    CHECK(!hy_dynamic_load("/another/folder/libabsent.so", entries, 1, &table, &why));
    CHECK(strstr(why.text, "/another/folder/libabsent.so") != NULL);
    return 0;
}
