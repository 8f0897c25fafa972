#include "ranges.h"

#if __has_include(<nvtx3/nvToolsExt.h>)

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdlib.h>

static bool is_attached;
static atomic_bool is_paused;
static nvtxDomainHandle_t domain;

/* An NVTX profiler names its library in this variable. */
__attribute__((constructor)) static void look_for_profiler(void)
{
    is_attached = getenv("NVTX_INJECTION64_PATH") != NULL;
}

/* The constructor must not do this, because it also runs in shells and launchers. */
static void create_domain(void)
{
    domain = nvtxDomainCreateA("Halyard");
}

void hy_ranges_switch(bool on)
{
    atomic_store_explicit(&is_paused, !on, memory_order_relaxed);
}

bool hy_range_push(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!is_attached || atomic_load_explicit(&is_paused, memory_order_relaxed) ||
        pthread_once(&once, create_domain) != 0)
        return false;

    const nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = name};
    (void)nvtxDomainRangePushEx(domain, &range); /* It returns the depth. */
    return true;
}

void hy_range_pop(void)
{
    (void)nvtxDomainRangePop(domain);
}

#else

void hy_ranges_switch(bool on)
{
    (void)on;
}

bool hy_range_push(const char *name)
{
    (void)name;
    return false;
}

void hy_range_pop(void)
{
}

#endif
