/* Turns a kernel's report of a failed check into the message that the CPU's call would give. */
#ifndef HY_GPU_KERNEL_FAULTS_H
#define HY_GPU_KERNEL_FAULTS_H

#include <halyard/device/layout.h>

/* Ends the job. The report may also be that of a kernel's shmem_global_exit. */
_Noreturn void hy_kernel_fault_explain(const halyard_report_t *report);

#endif
