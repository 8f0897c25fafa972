/*
 * One vector copy. copy.c includes this once for each instruction set, after defining:
 *   COPY    the function's name          VECTOR  a vector type that may be misaligned
 *   TARGET  the instruction set          STREAM  its store that bypasses the caches
 */
__attribute__((target(TARGET))) static void COPY(char *dest, const char *source, size_t bytes)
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
        _mm_sfence();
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

#undef COPY
#undef TARGET
#undef VECTOR
#undef STREAM
