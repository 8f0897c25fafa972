#include "core/watch.h"

#include "core/check.h"

uint64_t hy_watch_slowly(const char *call, const void *word, size_t size, int cmp)
{
    uint64_t seen = 0;
    const hy_place_t place = hy_check_word(call, "the variable at", word, size);

    hy_check_comparison(call, cmp);
    if (!hy_place_is_on_gpu(place))
        return hy_shm_load(word, size);

    /* An atomic would need a multiprocessor. An aligned word is copied whole. */
    hy_route(
        call,
        &(hy_request_t){
            .operation = HY_GET, .pe = hy_job.pe, .place = place, .bytes = size, .local = &seen});
    return seen;
}
