"""Runs the tests of spmd/ as jobs, in which every PE is a pytest."""
import re
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("npes, options, variables", [
    (1, [], {}),
    (3, ["--check"], {}),
    (4, [], {"HALYARD_PES_PER_NODE": "2"}),
], ids=["alone", "checked", "two nodes"])
def test_job(run, tools, npes, options, variables):
    result = run(tools / "oshrun", "-n", npes, *options, sys.executable, "-m", "pytest", "-xqs",
                 "-p", "no:cacheprovider", Path(__file__).parent / "spmd", **variables)
    counts = re.findall(r"^(\d+) passed in", result.stdout, re.MULTILINE)
    assert len(counts) == npes and len(set(counts)) == 1, result.stdout
    print(f"{counts[0]} tests on each of {npes} PEs")
