/* Which NIC a PE takes, and what it gives that NIC, on described machines. */
#include "../support/check.h"

#include "ucx/choices.h"
#include "util/settings.h"

#include <string.h>

enum { MOST = 12 };

static cpu_set_t socket_named(char letter)
{
    cpu_set_t processors;

    CPU_ZERO(&processors);
    for (int socket = 0; socket < 2; socket++)
        if (letter == '*' || letter == 'A' + socket)
            CPU_SET(socket, &processors);
    return processors;
}

/*
 * A port has a socket, a subnet or - for Ethernet, and a rate. A PE has a socket, or * for both.
 * `expected` has the port of each PE, or - where UCX chooses.
 */
static void expect_ports(bool are_listed, const char *described, const char *pes,
                         const char *expected)
{
    hy_port_t ports[MOST] = {0};
    cpu_set_t of_pe[MOST];
    const int nports = (int)(strlen(described) + 1) / 4, npes = (int)strlen(pes);

    for (int port = 0; port < nports; port++) {
        const char *word = described + 4 * (size_t)port;

        ports[port].processors = socket_named(word[0]);
        ports[port].subnet[0] = (char)(word[1] == '-' ? 0 : word[1]);
        ports[port].rate = word[2] - '0';
    }
    for (int pe = 0; pe < npes; pe++)
        of_pe[pe] = socket_named(pes[pe]);
    for (int pe = 0; pe < npes; pe++) {
        const hy_port_t *chosen = hy_choose_port(ports, nports, are_listed, pe, npes, of_pe);

        CHECK(expected[pe] == (chosen ? '0' + (chosen - ports) : '-'));
    }
}

static void test_ports(void)
{
    expect_ports(false, "Ax4 Ax4 Ax4 Ax4 Bx4 Bx4 Bx4 Bx4", "********", "01234567");
    expect_ports(false, "Ax4 Ax4 Bx4 Bx4", "ABABABAB", "02130213");
    expect_ports(false, "Ay2 Ax4 A-8 Bx4 By2", "AABB", "1133");
    expect_ports(false, "Ax4 By4", "AB", "--");
    expect_ports(false, "A-4 B-4", "AB", "--");
    expect_ports(true, "A-4 B-4", "BA", "10");
    expect_ports(true, "Ax4 By4", "AB", "--");
    expect_ports(true, "A-8 Bx4", "AB", "11");
    expect_ports(false, "Ax4", "AB", "--");
    expect_ports(false, "", "A", "-");
}

#define LANE(transport, local, remote, uses) \
    "#  lane[0]:  3:" transport ".0 md[" #local "]  -> md[" #remote "]/ib/sysdev[1] " uses "\n"

static void test_lanes(void)
{
    CHECK(hy_nics_of_lanes(LANE("tcp/eth0", 1, 1, "am rma_bw#0")
                               LANE("tcp/eth1", 1, 1, "rma_bw#1")) == HY_NICS_NONE);
    CHECK(hy_nics_of_lanes(LANE("ud_verbs/mlx5_0:1", 2, 2, "am")) == HY_NICS_ONE);
    CHECK(hy_nics_of_lanes(LANE("rc_mlx5/mlx5_0:1", 2, 4, "rma#0 am rma_bw#0") LANE(
              "rc_mlx5/mlx5_0:1", 2, 4, "rma_bw#1") LANE("ud_mlx5/mlx5_1:1", 3, 3, "keepalive")
                               LANE("tcp/ib0", 1, 1, "rma_bw#2")) == HY_NICS_ONE);
    CHECK(hy_nics_of_lanes(LANE("rc_mlx5/mlx5_0:1", 2, 2, "rma#0")
                               LANE("rc_mlx5/mlx5_1:1", 3, 2, "rma_bw#0")) == HY_NICS_SEVERAL);
    CHECK(hy_nics_of_lanes(LANE("dc_mlx5/mlx5_0:1", 2, 2, "rma#0")
                               LANE("dc_mlx5/mlx5_0:1", 2, 3, "rma_bw#0")) == HY_NICS_SEVERAL);
}

static void test_gpu_network(void)
{
    enum { AUTO = HY_GPU_NETWORK_AUTO, UCX = HY_GPU_NETWORK_UCX, STAGED = HY_GPU_NETWORK_STAGED };
    static const struct {
        hy_gpu_network_facts_t facts;
        hy_gpu_network_choice_t choice;
    } rows[] = {
        /* Setting, UCX, its CUDA, a NIC, GPUDirect, ordered, can flush; direct, slow, why. */
        {{AUTO, 18, true, true, true, true, false}, {true, false, "GPUDirect"}},
        {{AUTO, 22, true, true, true, false, true}, {true, false, "GPUDirect"}},
        {{AUTO, 22, true, true, true, false, false}, {false, true, "neither order nor flush"}},
        {{AUTO, 22, true, true, false, false, false}, {false, true, "neither order nor flush"}},
        {{AUTO, 22, true, true, false, true, true}, {false, true, "nvidia-peermem"}},
        {{AUTO, 22, false, true, true, true, true}, {false, true, "no CUDA support"}},
        {{AUTO, 17, true, true, true, true, true}, {false, true, "before 1.18"}},
        {{AUTO, 22, true, false, true, true, true}, {false, false, "no RDMA device"}},
        {{AUTO, 13, false, false, false, false, false}, {false, false, "no RDMA device"}},
        {{STAGED, 22, true, true, true, true, true}, {false, false, "HALYARD_GPU_NETWORK"}},
        {{UCX, 22, true, false, false, false, false}, {true, false, "HALYARD_GPU_NETWORK"}},
        {{UCX, 22, true, true, true, false, false}, {false, true, "neither order nor flush"}},
        {{UCX, 16, true, false, false, true, true}, {false, true, "before 1.18"}},
    };

    for (size_t i = 0; i < COUNT(rows); i++) {
        const hy_gpu_network_choice_t choice = hy_choose_gpu_network(&rows[i].facts);

        CHECK(choice.is_direct == rows[i].choice.is_direct);
        CHECK(choice.is_slow == rows[i].choice.is_slow && strstr(choice.why, rows[i].choice.why));
    }
}

int main(void)
{
    test_ports();
    test_lanes();
    test_gpu_network();
    return 0;
}
