"""Kernels are compiled on any machine, and run where there is a GPU."""
import re
import subprocess
import sys
from pathlib import Path

import pytest
import triton

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
sys.path.append(str(EXAMPLES))


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has no GPU")


@pytest.fixture
def launch(run, tools):
    def start(npes, path, *arguments, options=(), **keywords):
        return run(tools / "oshrun", "-n", npes, *options, sys.executable, HERE / path, *arguments,
                   **keywords)
    return start


@pytest.fixture
def check_ring(launch):
    def check(name):
        assert sorted(launch(3, EXAMPLES / name).stdout.splitlines()) == [
            f"PE {pe} has the sum [6.0]" for pe in range(3)]
    return check


@pytest.fixture
def check_cubin(tmp_path):
    """Checks that the library can fill the module, and returns its kernel's registers."""
    cuobjdump = triton.knobs.nvidia.cuobjdump.path

    def check(cubin):
        (tmp_path / "kernel.cubin").write_bytes(cubin)
        symbols, usage = (subprocess.check_output([*command, tmp_path / "kernel.cubin"], text=True)
                          for command in (["readelf", "-sW"], [cuobjdump, "-res-usage"]))
        for name in "halyard_state", "halyard_layout_version":
            assert re.search(rf"OBJECT .* {name}$", symbols, re.MULTILINE), symbols
        return int(re.search(r"REG:(\d+)", usage)[1])
    return check
