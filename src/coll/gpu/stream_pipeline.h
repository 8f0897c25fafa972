/*
 * A stream's collective that the CPUs do piece by piece in pinned memory. Meanwhile the GPU stages
 * the next piece and delivers the one before.
 *
 * On rails there are two levels. Each member's CPU works only with those of the same rank in the
 * other nodes, and a node's GPUs reduce-scatter, broadcast or allgather among themselves. So a
 * node's data crosses the network once, through all its NICs.
 */
#ifndef HY_COLL_GPU_STREAM_PIPELINE_H
#define HY_COLL_GPU_STREAM_PIPELINE_H

#include "coll/gpu/piece_copies.h"

void hy_stream_run_pipeline(const hy_staged_call_t *staged);

#endif
