"""Times small calls from Python, beside shmem4py's on the same library. Run it on 2 PEs.

The two take turns, and each row is the best of many short rounds, so other load matters little.
"""
import importlib
import timeit
from typing import Any

import numpy as np

import halyard

ROUNDS, CALLS = 200, 500
STATEMENTS = {
    "put, 8 bytes": "m.put(word, local_word, 1)",
    "put, 4 KiB": "m.put(page, local_page, 1)",
    "get, 8 bytes": "m.get(local_word, word, 1)",
    "atomic_fetch_add": "m.atomic_fetch_add(word, 1, 1)",
    "barrier_all": "m.barrier_all()",
    "sum_reduce, 8 bytes": "m.sum_reduce(total, word)",
}


def names_for(module: Any) -> dict[str, Any]:
    return {"m": module, "word": module.zeros(1, np.int64), "total": module.zeros(1, np.int64),
            "page": module.zeros(512), "local_word": np.ones(1, np.int64),
            "local_page": np.ones(512)}


def main() -> None:
    halyard.init()
    contenders = [names_for(halyard), names_for(importlib.import_module("shmem4py.shmem"))]
    is_first = halyard.my_pe() == 0
    if is_first:
        print(f"{'ns a call':22}{'halyard':>10}{'shmem4py':>10}")
    for title, statement in STATEMENTS.items():
        # The target of a one-sided call only waits.
        if is_first or not statement.endswith(", 1)"):
            timers = [timeit.Timer(statement, globals=names) for names in contenders]
            best = np.min([[timer.timeit(CALLS) for timer in timers] for _ in range(ROUNDS)], 0)
            if is_first:
                print(f"{title:22}" + "".join(f"{seconds / CALLS * 1e9:10.0f}" for seconds in best))
        halyard.barrier_all()
    halyard.finalize()


if __name__ == "__main__":
    main()
