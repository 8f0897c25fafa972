/*
 * The vector copies. copy.c includes this once for each instruction set, after defining:
 *   COPY    hy_copy_long's name          VECTOR  a vector type that may be misaligned
 *   PART    hy_copy_part's
 *   TARGET  the attribute it needs       STREAM  its store that bypasses the caches
 * END_STREAM() makes a later release cover such stores.
 */
TARGET static void COPY(char *dest, const char *source, size_t bytes)
{
    const size_t width = sizeof(VECTOR);
    const VECTOR *head = (const VECTOR *)source, *end = (const VECTOR *)(source + bytes);
    VECTOR *to_head = (VECTOR *)dest, *to_end = (VECTOR *)(dest + bytes);

    if (HY_SOMETIMES(bytes <= 2 * width)) {
        to_head[0] = head[0];
        to_end[-1] = end[-1];
        return;
    }
    if (HY_LIKELY(bytes <= 8 * width)) {
        to_head[0] = head[0];
        to_head[1] = head[1];
        if (bytes > 4 * width) {
            to_head[2] = head[2];
            to_head[3] = head[3];
            to_end[-4] = end[-4];
            to_end[-3] = end[-3];
        }
        to_end[-2] = end[-2];
        to_end[-1] = end[-1];
        return;
    }

    const bool streaming = bytes >= hy_copy_streaming_bytes;
    if (bytes >= string_move_bytes && !streaming) {
        memcpy(dest, source, bytes);
        return;
    }

    /* Aligned stores in the middle, overlapped by misaligned ones at the ends. */
    const size_t lead = -(uintptr_t)dest & (width - 1);
    const VECTOR *from = (const VECTOR *)(source + lead);
    VECTOR *to = (VECTOR *)(dest + lead);

    to_head[0] = head[0];
    if (streaming) {
        for (; to < to_end - 4; to++, from++) {
            __builtin_prefetch((const char *)from + PREFETCH_BYTES, 0, 2);
            STREAM((void *)to, *from);
        }
        END_STREAM();
    }
    for (; to < to_end - 4; to += 4, from += 4) {
        const VECTOR a = from[0], b = from[1], c = from[2], d = from[3];

        to[0] = a;
        to[1] = b;
        to[2] = c;
        to[3] = d;
    }
    to_end[-4] = end[-4];
    to_end[-3] = end[-3];
    to_end[-2] = end[-2];
    to_end[-1] = end[-1];
}

TARGET static void PART(char *dest, const char *source, size_t bytes, bool bypasses_caches)
{
    const size_t ahead = PREFETCH_BYTES / 2, lead = -(uintptr_t)dest % HY_CACHE_LINE;
    size_t done = lead;

    for (size_t i = 0; i < hy_min(bytes, ahead); i += HY_CACHE_LINE)
        prefetch_line(dest + i, source + i, bypasses_caches);
    if (lead > 0)
        hy_copy(dest, source, lead);
    for (; done + HY_CACHE_LINE <= bytes; done += HY_CACHE_LINE) {
        const VECTOR *from = (const VECTOR *)(source + done);
        VECTOR *to = (VECTOR *)(dest + done);

        if (done + ahead < bytes)
            prefetch_line(dest + done + ahead, source + done + ahead, bypasses_caches);
        for (size_t k = 0; k < HY_CACHE_LINE / sizeof(VECTOR); k++) {
            if (bypasses_caches)
                STREAM((void *)&to[k], from[k]);
            else
                to[k] = from[k];
        }
    }
    hy_copy(dest + done, source + done, bytes - done);
    if (bypasses_caches)
        END_STREAM();
}

#undef PART
#undef COPY
#undef TARGET
#undef VECTOR
#undef STREAM
