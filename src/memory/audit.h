/*
 * HALYARD_CHECK's record of the program's blocks: their exact sizes, where they were allocated, and
 * the latest that were freed. Any thread may ask it.
 */
#ifndef HY_MEMORY_AUDIT_H
#define HY_MEMORY_AUDIT_H

#include "memory/region.h"
#include "util/error.h"

/* Records a new block, or a new size for an existing one. */
void hy_audit_set(const char *call, hy_sym_offset_t location, size_t bytes);

/* The size of the live block that starts there, or 0. */
size_t hy_audit_size_at(const char *call, hy_sym_offset_t location);

/* A freed block is remembered until it is dropped. Only then may its memory be used again. */
void hy_audit_mark_freed(const char *call, hy_sym_offset_t location);

/*
 * Drops the oldest freed block if too many are kept, or if `all` is set. Returns its offset, or
 * HY_NO_OFFSET if it dropped none.
 */
size_t hy_audit_drop(const char *call, shmemx_space_t space, bool all);

/* Whether a range that starts in a heap lies in one live block. `name` is the parameter's. */
bool hy_audit_try(const char *name, hy_sym_offset_t location, size_t bytes, hy_reason_t *why);

typedef void hy_block_visitor_t(const char *call, const void *block, size_t bytes);
void hy_audit_each_live(const char *call, hy_block_visitor_t *visit);

void hy_audit_warn_of_leaks(const char *call);
void hy_audit_clear(void);

#endif
