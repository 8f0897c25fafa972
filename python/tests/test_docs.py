"""The manual's Python programs print what it shows, and it lists every function."""
import re
import sys
from pathlib import Path

import pytest

import halyard

SOURCE = Path(__file__).parents[2]
MANUAL = (SOURCE / "docs/python.md").read_text()
PAGES = MANUAL + (SOURCE / "README.md").read_text()
PROGRAMS = re.findall(r"```python\n(.*?)```\s*```console\n\$ oshrun -n 2 python (\S+)\n(.*?)```",
                      PAGES, re.DOTALL)


def test_every_program_shows_its_output():
    assert len(PROGRAMS) == PAGES.count("```python") >= 3


@pytest.mark.parametrize("text, name, shown", PROGRAMS, ids=[program[1] for program in PROGRAMS])
def test_program(run, tools, tmp_path, text, name, shown):
    if "torch" in text:
        torch = pytest.importorskip("torch")
        if "cuda" in text and not torch.cuda.is_available():
            pytest.skip("PyTorch finds no GPU on this machine")
    (tmp_path / name).write_text(text)
    result = run(tools / "oshrun", "-n", 2, sys.executable, tmp_path / name)
    assert sorted(result.stdout.splitlines()) == sorted(shown.splitlines())
    assert result.stderr == ""


def test_every_function_is_listed():
    listed = set(re.findall(r"\w+", MANUAL))
    stems = {re.sub("_nbi$|_vector$", "", name) for name in halyard.__all__ if name.islower()}
    assert stems - listed == set()
