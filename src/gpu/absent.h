/* What the stubs of a build without CUDA share. */
#ifndef HY_GPU_ABSENT_H
#define HY_GPU_ABSENT_H

#define HY_NO_CUDA "no GPU: this Halyard was built without CUDA; configure it with --with-cuda=DIR"

#endif
