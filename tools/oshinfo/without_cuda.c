#include "gpus.h"

#include "row.h"

void print_gpus(void)
{
    print_row("Built with", "no CUDA; configure Halyard with --with-cuda=DIR");
}
