#include "network.h"

#include "row.h"

void print_network(void)
{
    print_row("Built with",
              "no UCX, so a job has one node; install libucx-dev and configure again");
}
