"""The variables that torchrun sets, for programs that another launcher has started."""
import os
import socket

import numpy as np

import halyard

# While this is bound, no other process is given its port. PyTorch's store can still listen there.
_reserved: list[socket.socket] = []


def _reserve_port() -> int:
    _reserved.append(socket.socket())
    _reserved[0].setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    _reserved[0].bind(("127.0.0.1", 0))
    return int(_reserved[0].getsockname()[1])


def set_rank_variables() -> None:
    """Collective, under a launcher with PMIx. The program's own settings stay as they are."""
    if "PMIX_RANK" not in os.environ or "RANK" in os.environ:
        return
    halyard.init()
    me, npes = halyard.my_pe(), halyard.n_pes()
    hosts, port = np.empty(npes, "S255"), np.array([_reserve_port() if me == 0 else 0])
    halyard.fcollect(hosts, np.array([socket.gethostname()], hosts.dtype))
    halyard.broadcast(port, port, 0)
    halyard.finalize()

    is_local = hosts == hosts[me]
    first_host = "127.0.0.1" if is_local.all() else hosts[0].decode()
    for name, value in {"RANK": me, "WORLD_SIZE": npes, "LOCAL_RANK": is_local[:me].sum(),
                        "LOCAL_WORLD_SIZE": is_local.sum(), "MASTER_PORT": port[0],
                        "MASTER_ADDR": first_host}.items():
        os.environ.setdefault(name, str(value))
