/* Which GPUs a PE maps, and what follows for the job, on described machines. */
#include "gpu/p2p.h"
#include "../support/check.h"

#include "util/settings.h"

enum { MOST = 8, MULTIPROCESSORS = 132 };

static hy_gpu_info_t infos[MOST];

/* One letter for the GPU of each PE, a capital if the PE is under MPS. Later letters are larger. */
static int describe(const char *pes)
{
    for (size_t pe = 0; pes[pe]; pe++) {
        const unsigned char gpu = (unsigned char)(pes[pe] | ' ');

        infos[pe] = (hy_gpu_info_t){.id.bytes[15] = gpu,
                                    .memory = gpu,
                                    .multiprocessors = MULTIPROCESSORS,
                                    .mps = pes[pe] < 'a' ? HY_MPS_ON : HY_MPS_OFF};
    }
    return (int)strlen(pes);
}

/*
 * `seen` has a digit for GPU a, b and so on: 0 no peer access, 1 no atomics, 2 both. A - is hidden,
 * and a ! has failed its trial.
 */
static void expect_levels(const char *pes, const char *seen, const char *expected,
                          halyard_p2p_level_t lowest)
{
    hy_gpu_view_t views[MOST];
    uint8_t p2p_levels[MOST];
    int nviews = 0;

    for (int gpu = 0; seen[gpu]; gpu++)
        if (seen[gpu] != '-')
            views[nviews++] = (hy_gpu_view_t){.id.bytes[15] = (unsigned char)('a' + gpu),
                                              .is_reachable = seen[gpu] != '0',
                                              .has_atomics = seen[gpu] != '1',
                                              .has_failed = seen[gpu] == '!'};
    CHECK(hy_choose_p2p_levels(infos, describe(pes), views, nviews, p2p_levels) == lowest);
    for (size_t pe = 0; pes[pe]; pe++) {
        static const char *const causes[] = {['-'] = "is hidden",
                                             ['!'] = "trial",
                                             ['0'] = "no peer access",
                                             ['1'] = "link has none",
                                             ['2'] = "have peer access"};
        const hy_gpu_id_t *own = &infos[0].id, *other = &infos[pe].id;
        const hy_p2p_path_t path = hy_explain_p2p_level(p2p_levels[pe], own, other, views, nviews);
        const unsigned char state = (unsigned char)seen[pes[pe] - 'a'];

        CHECK(p2p_levels[pe] == expected[pe] - '0');
        CHECK(path.is_slow == (state == '-' || state == '!'));
        CHECK(strstr(path.text, state == '2' && pes[pe] == pes[0] ? "is the same" : causes[state]));
        if (p2p_levels[pe] != HALYARD_P2P_NONE)
            CHECK(strstr(hy_explain_p2p_level(p2p_levels[pe] - 1, own, other, views, nviews).text,
                         "HALYARD_GPU_PEERS"));
    }
}

static void expect_plan(int npes, size_t multiprocessors, bool system_scope, bool memops)
{
    const hy_gpu_plan_t plan = hy_plan_for_gpus(infos, npes);

    CHECK(plan.multiprocessors == multiprocessors && plan.system_scope == system_scope &&
          plan.waits_with_memops == memops);
}

int main(void)
{
    expect_levels("aa", "20", "22", HALYARD_P2P_ATOMIC);
    expect_levels("abcd", "2222", "2222", HALYARD_P2P_ATOMIC);
    expect_levels("abcd", "2211", "2211", HALYARD_P2P_MAPPED);
    expect_levels("dcbaa", "2100", "00122", HALYARD_P2P_NONE);
    expect_levels("abc", "-22", "022", HALYARD_P2P_NONE);
    expect_levels("abc", "2!2", "202", HALYARD_P2P_NONE);

    expect_plan(describe("a"), 132, false, false);
    CHECK(!hy_plan_for_gpus(infos, describe("ab")).is_time_sliced);
    CHECK(hy_plan_for_gpus(infos, describe("aba")).is_time_sliced);
    expect_plan(describe("aa"), 132, false, true);
    expect_plan(describe("Aa"), 66, false, true);
    expect_plan(describe("AAA"), 44, false, false);
    expect_plan(describe("abc"), 132, true, false);
    expect_plan(describe("aBB"), 66, true, false);
    expect_plan(describe("abb"), 132, true, true);
    CHECK(hy_plan_for_gpus(infos, describe("cbd")).capacity == 'b');

    /* What is safe both with MPS and without. */
    describe("aa");
    infos[0].mps = infos[1].mps = HY_MPS_UNKNOWN;
    expect_plan(2, 66, false, true);
    CHECK(!hy_plan_for_gpus(infos, 2).has_several_gpus);
    CHECK(hy_plan_for_gpus(infos, describe("aab")).has_several_gpus);

    describe("AAA");
    infos[2].multiprocessors = 2;
    expect_plan(3, 1, false, false);

    infos[1].scope = HY_SCOPE_SYSTEM;
    infos[1].stream_wait = HY_STREAM_WAIT_MEMOP;
    expect_plan(2, 66, true, false);
    infos[0].stream_wait = HY_STREAM_WAIT_MEMOP;
    expect_plan(2, 66, true, true);
    return 0;
}
