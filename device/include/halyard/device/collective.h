/* A collective as the GPU runs it, and the rules that kernels and streams share. Not an API. */
#ifndef HALYARD_DEVICE_COLLECTIVE_H
#define HALYARD_DEVICE_COLLECTIVE_H

#include <halyard/device/layout.h>

typedef enum {
    HALYARD_BROADCAST,
    HALYARD_COLLECT,
    HALYARD_FCOLLECT,
    HALYARD_ALLTOALL,
    HALYARD_REDUCE, /* Or a scan. */
    HALYARD_REDUCE_SCATTER,
    HALYARD_ALLTOALLV, /* Its chunk is one element. */
    HALYARD_BARRIER
} halyard_pattern_t;

typedef struct {
    halyard_pattern_t pattern;
    int root;
    char *dest;
    const char *source;
    halyard_strides_t chunk; /* What one member sends to one other. */
} halyard_collective_t;

/* The further arguments of an alltoallv. */
typedef struct {
    const size_t *counts;
    size_t *received;
    size_t dest_nelems;
} halyard_counts_t;

HALYARD_SHARED halyard_collective_t halyard_collective(halyard_pattern_t pattern, void *dest,
                                                       const void *source, halyard_strides_t chunk,
                                                       int root)
{
    const halyard_collective_t collective = {pattern, root, (char *)dest, (const char *)source,
                                             chunk};

    return collective;
}

HALYARD_SHARED bool halyard_combines(const halyard_collective_t *collective)
{
    return collective->pattern == HALYARD_REDUCE || collective->pattern == HALYARD_REDUCE_SCATTER;
}

HALYARD_SHARED bool halyard_sends(const halyard_collective_t *collective, int member)
{
    return collective->pattern != HALYARD_BROADCAST || member == collective->root;
}

/* Returns whether the source has a chunk for each member. */
HALYARD_SHARED bool halyard_scatters(const halyard_collective_t *collective)
{
    return collective->pattern == HALYARD_ALLTOALL || collective->pattern == HALYARD_REDUCE_SCATTER;
}

/* Returns whether dest has a chunk of one size from each member. */
HALYARD_SHARED bool halyard_gathers(const halyard_collective_t *collective)
{
    return collective->pattern == HALYARD_FCOLLECT || collective->pattern == HALYARD_ALLTOALL;
}

/* Returns whether the shares lie packed, so the members must tell each other their sizes. */
HALYARD_SHARED bool halyard_is_packed(const halyard_collective_t *collective)
{
    return collective->pattern == HALYARD_COLLECT || collective->pattern == HALYARD_ALLTOALLV;
}

HALYARD_SHARED size_t halyard_chunk_bytes(const halyard_collective_t *collective)
{
    return halyard_bytes(collective->chunk.count, collective->chunk.block);
}

/* Returns the span of `chunks` consecutive chunks, on the side that has this `step`. */
HALYARD_SHARED size_t halyard_chunks_span(const halyard_collective_t *collective, int chunks,
                                          size_t step)
{
    halyard_strides_t all = collective->chunk;

    all.count = halyard_bytes(all.count, (size_t)chunks);
    return halyard_span(&all, step);
}

HALYARD_SHARED size_t halyard_source_span(const halyard_collective_t *collective, int members)
{
    return halyard_chunks_span(collective, halyard_scatters(collective) ? members : 1,
                               collective->chunk.source_step);
}

/* Until the members of a collect have synchronized, only the caller's own chunk size is known. */
HALYARD_SHARED size_t halyard_dest_span(const halyard_collective_t *collective, int members)
{
    return halyard_chunks_span(collective, halyard_gathers(collective) ? members : 1,
                               collective->chunk.dest_step);
}

/* Returns the offset of the chunk of `member` in every dest. It does not apply to a collect. */
HALYARD_SHARED size_t halyard_dest_offset(const halyard_collective_t *collective, int member)
{
    if (collective->pattern == HALYARD_BROADCAST || halyard_combines(collective))
        return 0;
    return (size_t)member * collective->chunk.count * collective->chunk.dest_step;
}

HALYARD_SHARED size_t halyard_source_offset(const halyard_collective_t *collective, int member)
{
    if (!halyard_scatters(collective))
        return 0;
    return (size_t)member * collective->chunk.count * collective->chunk.source_step;
}

/*
 * Returns whether results would overwrite a source. `own_offset` is that of this member's chunk in
 * dest. Strided arrays may interleave, so they pass.
 */
HALYARD_SHARED bool halyard_overwrites_source(const halyard_collective_t *collective,
                                              const halyard_team_t *team, size_t dest_span,
                                              size_t own_offset)
{
    const bool is_in_place = collective->source + halyard_source_offset(collective, team->me) ==
                                 collective->dest + own_offset &&
                             collective->pattern != HALYARD_ALLTOALL;

    return halyard_has_no_gaps(&collective->chunk) && !is_in_place &&
           halyard_overlap(collective->dest, dest_span, collective->source,
                           halyard_source_span(collective, team->size));
}

/* In a kernel's LL buffer, each member's chunk has 2 to this power packets. */
HALYARD_SHARED unsigned halyard_ll_shift(unsigned bytes)
{
    const unsigned last_vector = bytes > 0 ? (bytes - 1) / HALYARD_VECTOR_BYTES : 0;

#ifdef __CUDA_ARCH__
    return 32 - (unsigned)__clz((int)last_vector);
#else
    return last_vector > 0 ? 32 - (unsigned)__builtin_clz(last_vector) : 0;
#endif
}

/* Returns whether a kernel's collective, which has no gaps, fits the LL buffers of all members. */
HALYARD_SHARED bool halyard_fits_ll(const halyard_collective_t *collective,
                                    const halyard_team_t *team)
{
    const size_t bytes = halyard_chunk_bytes(collective);

    return (collective->pattern != HALYARD_COLLECT) &
           (bytes <= HALYARD_LL_PACKETS * HALYARD_VECTOR_BYTES) &
           ((unsigned)team->size <= team->ll_packets >> halyard_ll_shift((unsigned)bytes));
}

#endif
