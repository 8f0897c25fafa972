/*
 * PE 0 reads a gzip file and inflates it, and all PEs get the contents, whose size none of them
 * knew. Each then checks them against the file's checksum.
 *
 *     inflate FILE.gz
 */
#include "example.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

enum { ARENA_BYTES = 64 << 20, SMALLEST_FILE = 18, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* The end of a gzip file. */
static struct {
    uint32_t checksum, bytes;
} trailer;

/* Takes the file's data and size. */
static int find_trailer(const uint64_t *args, uint64_t *result)
{
    const unsigned char *data = (const unsigned char *)args[0];

    *result = args[0] + args[1] - sizeof trailer;
    return args[1] < SMALLEST_FILE || args[1] > UINT_MAX || memcmp(data, "\x1f\x8b", 2) != 0;
}

/* Takes the file's data and size, and the contents' buffer and size. */
static int inflate_all(const uint64_t *args, uint64_t *result)
{
    z_stream stream = {.next_in = (Bytef *)args[0],
                       .avail_in = (uInt)args[1],
                       .next_out = (Bytef *)args[2],
                       .avail_out = (uInt)args[3]};

    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        return 1;

    const int status = inflate(&stream, Z_FINISH);
    *result = stream.total_out;
    return inflateEnd(&stream) != Z_OK || status != Z_STREAM_END;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE.gz\n", argv[0]);
        return 2;
    }
    shmem_init();

    const bool is_reader = shmem_my_pe() == 0;
    shmemx_graph_t g = new_graph(ARENA_BYTES);
    shmemx_val_t packed = NOW, packed_bytes = NOW, its_trailer = NOW, inflated = NOW;

    if (is_reader) {
        const shmemx_val_t file = shmemx_graph_open(g, NOW, V(argv[1]), O_RDONLY);
        const shmemx_val_t size = shmemx_graph_size(g, NOW, file);

        packed = shmemx_graph_alloc(g, NOW, size, SHMEMX_GRAPH_PRIVATE);
        packed_bytes = shmemx_graph_read(g, NOW, file, packed, size, V(0));
        shmemx_graph_close(g, packed_bytes, file);
        its_trailer =
            shmemx_graph_call(g, NOW, find_trailer, 2, (shmemx_val_t[]){packed, packed_bytes});
        shmemx_graph_label(g, its_trailer, "is it gzip?");
    }

    const shmemx_val_t told =
        shmemx_graph_broadcast(g, NOW, V(&trailer), its_trailer, V(sizeof trailer), V(0));
    static uint32_t size;
    const shmemx_val_t bytes =
        shmemx_graph_get(g, told, V(&size), V(&trailer.bytes), V(sizeof size), V(shmem_my_pe()));
    const shmemx_val_t contents = shmemx_graph_alloc(g, NOW, bytes, SHMEMX_GRAPH_SYMMETRIC);

    if (is_reader) {
        inflated = shmemx_graph_call(g, NOW, inflate_all, 4,
                                     (shmemx_val_t[]){packed, packed_bytes, contents, bytes});
        shmemx_graph_free(g, shmemx_graph_label(g, inflated, "inflate"), packed);
    }
    shmemx_graph_broadcast(g, inflated, contents, contents, bytes, V(0));
    check(shmemx_graph_launch(g, NULL));

    /* The rest of the program's start goes here. */

    uint64_t address;
    check(shmemx_graph_wait(g, SHMEMX_ALL, NULL));
    check(shmemx_graph_wait(g, contents, &address));

    char what[64];
    snprintf(what, sizeof what, "%u inflated bytes", (unsigned)size);
    return finish(g, what, crc32(0, (const Bytef *)address, size) == trailer.checksum);
}
