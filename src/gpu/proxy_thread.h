/*
 * The proxy thread. A kernel cannot wake a thread, so while a GPU is attached this one polls the
 * control block and the device queue. It runs the proxy, and handles the reports of kernels.
 */
#ifndef HY_GPU_PROXY_THREAD_H
#define HY_GPU_PROXY_THREAD_H

/* Also installs the hook that stops waiting kernels when the job is aborted. */
void hy_proxy_thread_start(const char *call);

/* The thread first completes all posted descriptors. This does nothing if it is not running. */
void hy_proxy_thread_stop(const char *call);

#endif
