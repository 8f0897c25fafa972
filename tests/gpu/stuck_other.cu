/* A kernel of stuck.cu's program that the library cannot load beforehand. */

static __global__ void store(long *word, long value)
{
    *word = value;
}

void launch_foreign_store(long *word, long value, cudaStream_t stream)
{
    store<<<1, 1, 0, stream>>>(word, value);
}
