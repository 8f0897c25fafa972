/* Of three PMIx clients, one is lost before another enters a fence, and the third after that. */
#include "../support/check.h"

#include <pmix.h>
#include <unistd.h>

int main(void)
{
    pmix_proc_t self;

    CHECK(PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS);
    CHECK(usleep(self.rank * 300000) == 0);
    if (self.rank == 1)
        printf("the fence gives %s\n", PMIx_Error_string(PMIx_Fence(NULL, 0, NULL, 0)));
    CHECK(fflush(stdout) == 0);
    _exit(EXIT_SUCCESS);
}
