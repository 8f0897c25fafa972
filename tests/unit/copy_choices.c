/* The tuning table of staged copies, and the rule for launching the service kernel. */
#include "../support/check.h"
#include "cuda/burst.h"
#include "cuda/copy_table.h"

#include <string.h>

static void expect_refusal(const char *text, const char *message)
{
    hy_copy_table_t table;
    hy_reason_t why;

    CHECK(!hy_copy_table_parse(text, &table, &why) && strstr(why.text, message));
}

static void test_bad_tables(void)
{
    static const char *const malformed[] = {"64K",
                                            "64K:4K:16",
                                            "64K:4K:16:0:1",
                                            ",",
                                            "64K:4K::0",
                                            "64K:4K:16:-1",
                                            "64K:4K:1.5:0",
                                            "x:4K:16:0",
                                            "64K:4K:16:0;1G:4K:16:0",
                                            "64K:4K:16:0 1G:4K:16:0"};
    char many[512] = "";

    for (size_t i = 0; i < COUNT(malformed); i++)
        expect_refusal(malformed[i], "row 1 is not UP_TO:BUFFER:COUNT:THREADS");
    expect_refusal("1K:1K:1:0,,2K:1K:1:0", "row 2 is not");
    expect_refusal("1K:1K:1:0,1K:1K:1:0", "row 2 is for no larger copies");
    expect_refusal("1K:0:1:0", "buffers of 0 bytes");
    expect_refusal("1K:1000:1:0", "multiple of 128");
    expect_refusal("1K:1K:0:0", "0 buffers; give 1 to 128");
    expect_refusal("1K:1K:129:0", "129 buffers");
    expect_refusal("1K:1K:1:32", "32 threads; give 0 to 31");
    for (int row = 1; row <= HY_MOST_ROWS + 1; row++)
        snprintf(many + strlen(many), sizeof many - strlen(many), "%dK:1K:1:0,", row);
    expect_refusal(many, "too many rows");
}

static void test_rows(void)
{
    CHECK(setenv("HALYARD_COPY_TO_GPU", " 64k : 4 KiB : 16 : 0 , 1.5M:128:1:31,\r\n", 1) == 0);
    CHECK(setenv("HALYARD_COPY_FROM_GPU", " ", 1) == 0);
    CHECK(hy_copy_tables_read(&(hy_reason_t){0}));

    const hy_copy_row_t first = hy_copy_row(HY_TO_GPU, 65536), last = hy_copy_row(HY_TO_GPU, 65537);
    CHECK(first.buffer == 4096 && first.count == 16 && first.workers == 0);
    CHECK(last.up_to == 3 << 19 && last.buffer == 128 && last.count == 1 && last.workers == 31);
    CHECK(hy_copy_row(HY_TO_GPU, 1).buffer == 4096 &&
          hy_copy_row(HY_TO_GPU, SIZE_MAX).buffer == 128);
    CHECK(hy_copy_row(HY_FROM_GPU, 1).workers == 0 && hy_copy_row(HY_FROM_GPU, HY_GIB).workers > 0);
}

/* Makes calls until one wants a launch, and returns how many that took. */
static size_t calls_until_launch(hy_burst_t *burst, size_t bytes, uint64_t gap)
{
    size_t calls = 0;

    do
        hy_burst_note_call(burst, bytes, gap);
    while (++calls < 1000 && !hy_burst_wants_launch(burst));
    return calls;
}

static void test_bursts(void)
{
    hy_burst_t burst = {0};

    CHECK(calls_until_launch(&burst, 8, 300000) == 1000);
    CHECK(calls_until_launch(&burst, HY_MIB, 10000000) == 1000);
    CHECK(calls_until_launch(&burst, HY_MIB, 300000) == HY_BURST_CALLS);

    /* Launches back off while instances go unused, until one breaks even again. */
    for (size_t skips = 1; skips < 2000; skips = 2 * skips + 1) {
        hy_burst_update_backoff(&burst);
        CHECK(calls_until_launch(&burst, 8, 1000) == hy_min(skips, HY_BURST_MOST_SKIPS) + 1);
    }
    hy_burst_note_commands(&burst, HY_BURST_BREAK_EVEN);
    hy_burst_update_backoff(&burst);
    CHECK(calls_until_launch(&burst, 8, 1000) == 1);
}

int main(void)
{
    test_bad_tables();
    test_rows();
    test_bursts();
    return 0;
}
