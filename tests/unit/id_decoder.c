/*
 * Fuzzes the decoders of a unique ID and of a hello. By itself it mutates valid ones from a seed.
 * With -DFOR_LIBFUZZER it is a target for libFuzzer.
 */
#include "../support/check.h"
#include "boot/id_wire.h"

#include <ctype.h>

typedef struct {
    shmemx_unique_id_t id;
    hy_id_hello_t hello;
} input_t;

/* Whatever is accepted is safe to use. Returns how many of the two were. */
static int decode(input_t input)
{
    hy_reason_t why;
    hy_id_t id;
    hy_id_address_t address;

    if (!hy_id_decode(&input.id, &id, &why))
        return 0;
    CHECK(id.count > 0 &&
          id.count * (id.is_ipv6 ? sizeof *id.ipv6 : sizeof *id.ipv4) <= sizeof id.ipv4);
    CHECK(hy_id_address(&id, id.count - 1, &address) <= sizeof address);
    CHECK(hy_id_milliseconds_until(hy_id_deadline(&id, 5)) > 0);
    if (!hy_id_accept_hello(&id, &input.hello))
        return 1;
    CHECK(memcmp(input.hello.token, id.token, sizeof id.token) == 0);
    CHECK(input.hello.pe < input.hello.npes && input.hello.npes <= HY_ID_MOST_PES);
    CHECK(strnlen(input.hello.host, sizeof input.hello.host) < sizeof input.hello.host);
    for (const char *letter = input.hello.host; *letter; letter++)
        CHECK(isprint((unsigned char)*letter));
    return 2;
}

/* With the right check word, the fields behind it are reached. */
static int decode_sealed(input_t input)
{
    hy_id_t id;

    memcpy(&id, &input.id, sizeof id);
    hy_id_encode(&id, &input.id);
    return decode(input);
}

#ifdef FOR_LIBFUZZER
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input_t input = {0};

    memcpy(&input, data, hy_min(size, sizeof input));
    (void)decode(input);
    (void)decode_sealed(input);
    return 0;
}
#else
int main(void)
{
    hy_id_t id = {.name = 1, .token = {2, 3}, .timeout = 60, .count = 4};
    input_t valid = {.hello = {{2, 3}, 1, 2, "n1"}};
    uint64_t seed = 1;
    int outcomes[3] = {0};

    hy_id_encode(&id, &valid.id);
    CHECK(decode(valid) == 2 && decode((input_t){0}) == 0);
    for (int round = 0; round < 300000; round++) {
        input_t input = valid;

        for (uint64_t changes = 1 + next_random(&seed) % 12; changes > 0; changes--)
            ((char *)&input)[next_random(&seed) % sizeof input] = (char)next_random(&seed);
        CHECK((decode(input) > 0) == (memcmp(&input.id, &valid.id, sizeof valid.id) == 0));
        outcomes[decode_sealed(input)]++;
    }
    CHECK(outcomes[0] > 1000 && outcomes[1] > 1000 && outcomes[2] > 1000);
    return EXIT_SUCCESS;
}
#endif
