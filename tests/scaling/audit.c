/* How the cost of HALYARD_CHECK's record of blocks grows. */
#include "memory/audit.h"
#include "growth.h"
#include "memory/allocator.h"
#include "util/caller.h"

/* These stand in for the library's, whose backtraces would hide all other costs. */
void *hy_caller_find(void)
{
    return NULL;
}

hy_name_t hy_caller_name(void *caller)
{
    (void)caller;
    return (hy_name_t){""};
}

static hy_sym_offset_t place_of(int block)
{
    return (hy_sym_offset_t){SHMEMX_SPACE_HOST, (size_t)block * 64};
}

/* Each block is added and dropped below all the others. */
static void record_blocks(int count)
{
    for (int i = count - 1; i >= 0; i--)
        hy_audit_set("test", place_of(i), 8);
    for (int i = 0; i < count; i++) {
        CHECK(hy_audit_size_at("test", place_of(i)) == 8);
        hy_audit_mark_freed("test", place_of(i));
        CHECK(hy_audit_drop("test", SHMEMX_SPACE_HOST, true) == place_of(i).offset);
    }
}

int main(void)
{
    check_growth("audit", record_blocks, 40000);
    hy_audit_clear();
    return 0;
}
