"""The tests use the package and the tools that are installed in the running environment."""
import os
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

TOOLS = Path(sysconfig.get_path("scripts"))
SECONDS = int(os.environ.get("TEST_SECONDS", 60))


def run(*command, status=0, cwd=None, **variables):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            timeout=SECONDS, cwd=cwd, env={**os.environ, **variables})
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(name="run")
def run_fixture():
    return run


@pytest.fixture
def tools():
    return TOOLS


@pytest.fixture
def script(tmp_path):
    """Gives the command that runs a program, in which halyard, numpy and sys are imported."""
    def write(text):
        path = tmp_path / "program.py"
        path.write_text("import sys, halyard, numpy as np\n" + textwrap.dedent(text))
        return [sys.executable, str(path)]
    return write


@pytest.fixture
def job(script):
    """Runs a program under oshrun, after init."""
    def launch(text, npes=2, options=(), **keywords):
        program = script("halyard.init(); me = halyard.my_pe()\n" + textwrap.dedent(text))
        return run(TOOLS / "oshrun", "-n", npes, *options, *program, **keywords)
    return launch
