/* Start-up under a PMIx launcher. */
#ifndef HY_BOOT_PMIX_H
#define HY_BOOT_PMIX_H

#include "boot/boot.h"

/* Lets a failure abort the job through the launcher, even before the PE has connected to it. */
void hy_boot_prepare_pmix(void);

hy_boot_t hy_boot_start_pmix(const char *call);

#endif
