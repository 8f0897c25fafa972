#!/usr/bin/env python3
"""Plot the CSV of python/bench/collectives.py: a row of panels for each number of PEs."""

import csv
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

import plots

LIBRARIES = {"halyard": ("Halyard, symmetric buffers", plots.BLUE),
             "backend": ("Halyard, ordinary buffers", plots.SKY),
             "nccl": ("NCCL", plots.GREEN),
             "symm": ("PyTorch's symmetric memory", plots.RED)}
OPERATIONS = {"all_reduce": "All-reduce", "reduce_scatter": "Reduce-scatter",
              "all_gather": "Allgather", "all_to_all": "All-to-all"}

# By PEs, operation and library, and then by size.
Curves = dict[tuple[int, str, str], dict[int, float]]


def read_curves(source: Path) -> Curves:
    """A time is the better of plain calls and a graph. Of two equal rows the later one counts."""
    curves: Curves = defaultdict(dict)
    with source.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.reader(file)
        for row in filter(None, rows):
            try:
                pes, operation, size, library, plain, in_graph = row
                if operation not in OPERATIONS or library not in LIBRARIES:
                    raise ValueError("unknown operation or library")
                curves[int(pes), operation, library][int(size)] = min(float(plain), float(in_graph))
            except ValueError as error:
                raise ValueError(f"line {rows.line_num} is not collectives.py's: {error}") from None
    if not curves:
        raise ValueError("it has no rows")
    return curves


def plot(curves: Curves) -> Figure:
    jobs = sorted({pes for pes, _, _ in curves})
    figure = Figure(figsize=(3 * len(OPERATIONS), 2.8 * len(jobs) + 0.4), layout="constrained")
    grid = figure.subplots(len(jobs), len(OPERATIONS), sharex=True, sharey=True, squeeze=False)
    for pes, row in zip(jobs, grid):
        row[0].set_ylabel("Microseconds")
        for (operation, title), axes in zip(OPERATIONS.items(), row):
            for library, (label, (colour, marker)) in LIBRARIES.items():
                points = sorted(curves[pes, operation, library].items())
                axes.plot([size for size, _ in points], [time for _, time in points], color=colour,
                          marker=marker, markersize=4, label=label)
            plots.set_scales(axes, [1 << 10, 1 << 15, 1 << 20, 1 << 25])
            axes.set_title(f"{title}, {pes} PEs", fontsize=10)
    grid[0][0].legend(fontsize=8)
    figure.supxlabel("Size of the larger buffer", fontsize=10)
    return figure


if __name__ == "__main__":
    plots.main(__doc__, read_curves, plot)
