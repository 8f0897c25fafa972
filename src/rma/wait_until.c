#include "rma/wait_until.h"

#include "rma/check.h"

#include <inttypes.h>
#include <stdio.h>

uint64_t hy_wait_word_load_slow(const char *call, const void *word, size_t size, int cmp)
{
    uint64_t seen = 0;
    const hy_sym_offset_t location = hy_check_word(call, "the variable at", word, size);

    hy_check_comparison(call, cmp);
    if (!hy_sym_offset_is_on_gpu(location))
        return hy_shm_load(word, size);

    /* An atomic would need a multiprocessor. An aligned word is copied whole. */
    hy_route_get(call, SHMEM_CTX_DEFAULT, &seen, word, size, hy_job.pe);
    return seen;
}

hy_name_t hy_value_name(uint64_t bits, halyard_element_t element)
{
    const unsigned unused = 64 - 8 * (unsigned)halyard_element_size(element);
    hy_name_t name;

    if (element & HALYARD_SIGNED)
        snprintf(name.text, sizeof name.text, "%" PRId64, (int64_t)(bits << unused) >> unused);
    else
        snprintf(name.text, sizeof name.text, "%" PRIu64, bits << unused >> unused);
    return name;
}

const char *hy_comparison_sign(int cmp)
{
    static const char *const signs[] = {
        [SHMEM_CMP_EQ] = "==", [SHMEM_CMP_NE] = "!=", [SHMEM_CMP_GT] = ">",
        [SHMEM_CMP_GE] = ">=", [SHMEM_CMP_LT] = "<",  [SHMEM_CMP_LE] = "<="};

    return signs[cmp];
}

void hy_word_wait_describe(const hy_word_wait_t *poll, const char *which, hy_wait_record_t *record)
{
    snprintf(record->what, sizeof record->what, "%.60s at %.32s to be %s %.20s; it is %.32s", which,
             hy_region_name_address(poll->word).text, hy_comparison_sign(poll->cmp),
             hy_value_name(poll->wanted, poll->element).text,
             poll->is_unseen ? "hidden by a blocking CUDA call"
                             : hy_value_name(poll->seen, poll->element).text);
    snprintf(record->detail, sizeof record->detail, "%p", poll->word);
}

void hy_record_word_wait(const hy_wait_t *wait, const char *call, const void *word, int cmp,
                         uint64_t wanted, uint64_t seen, halyard_element_t element)
{
    hy_wait_record_t record = hy_wait_record_make(wait, wait ? HY_WAIT_WORD : HY_WAIT_TEST, call);

    hy_word_wait_describe(&(hy_word_wait_t){word, cmp, wanted, seen, element, false}, "the word",
                          &record);
    hy_wait_record_post(&record, -1);
}
