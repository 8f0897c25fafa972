/* Sizes as people type them. */
#include "../support/check.h"
#include "util/parse.h"

int main(void)
{
    static const struct {
        const char *text;
        size_t bytes;
    } good[] = {{"0", 0},
                {"4096", 4096},
                {"4096B", 4096},
                {"12 bytes", 12},
                {"20kk", 20480},
                {"512m", 512 * HY_MIB},
                {"3.1M", 3250586},
                {".5G", HY_GIB / 2},
                {"1.5G", 3 * HY_GIB / 2},
                {"512M", 512 * HY_MIB},
                {"2 G", 2 * HY_GIB},
                {"2GiB", 2 * HY_GIB},
                {" 2 GB\r\n", 2 * HY_GIB},
                {"1t", 1024 * HY_GIB},
                {"1e9", 1000000000}};
    static const char *const bad[] = {"",  "lots", "-1",    "1,5G", "1.5.2G", "G",
                                      ".", "0x10", "1 000", "2P",   "1e30",   "inf"};
    size_t bytes;

    for (size_t i = 0; i < COUNT(good); i++)
        CHECK(hy_parse_size(good[i].text, &bytes) && bytes == good[i].bytes);
    for (size_t i = 0; i < COUNT(bad); i++)
        CHECK(!hy_parse_size(bad[i], &bytes));
    return 0;
}
