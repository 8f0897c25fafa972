#!/usr/bin/env python3
"""Plot the CSV of bench/pingpong: a row of panels for each path, and a column for each work."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import plots

STYLES = {"cpu": plots.RED, "stream": plots.BLUE, "kernel": plots.GREEN}
PATH_NAMES = {"shared": "Shared memory", "proxy": "Through the proxy"}


class Times(NamedTuple):
    median: float
    p99: float


# By driver, and then by size.
Panel = dict[str, dict[int, Times]]


def read_panels(source: Path) -> dict[tuple[str, int], Panel]:
    """Where the file has a row twice, the later one counts."""
    panels: dict[tuple[str, int], Panel] = defaultdict(lambda: defaultdict(dict))
    with source.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file, restval="")
        for row in rows:
            try:
                if row["path"] not in PATH_NAMES or row["driver"] not in STYLES:
                    raise ValueError("unknown path or driver")
                times = Times(float(row["median_us"]), float(row["p99_us"]))
                panels[row["path"], int(row["work_us"])][row["driver"]][int(row["bytes"])] = times
            except (KeyError, ValueError) as error:
                raise ValueError(f"line {rows.line_num} is not bench/pingpong's: {error}") from None
    if not panels:
        raise ValueError("it has no rows")
    return panels


def draw(axes: Axes, panel: Panel) -> None:
    for driver, (colour, marker) in STYLES.items():
        sizes = sorted(panel[driver])
        medians = [panel[driver][size].median for size in sizes]
        tails = [panel[driver][size].p99 for size in sizes]
        axes.plot(sizes, medians, color=colour, marker=marker, markersize=4, label=driver)
        axes.fill_between(sizes, medians, tails, color=colour, alpha=0.15, linewidth=0)
    plots.set_scales(axes, [1, 32, 1024, 32768])


def plot(panels: dict[tuple[str, int], Panel]) -> Figure:
    paths = [path for path in PATH_NAMES if any(key[0] == path for key in panels)]
    works = sorted({work for _, work in panels})
    figure = Figure(figsize=(3.2 * len(works), 2.8 * len(paths) + 0.4), layout="constrained")
    grid = figure.subplots(len(paths), len(works), sharex=True, sharey="row", squeeze=False)
    for path, row in zip(paths, grid):
        row[0].set_ylabel("Round trip, microseconds")
        for work, axes in zip(works, row):
            draw(axes, panels[path, work])
            axes.set_title(f"{PATH_NAMES[path]}, {work} us of work", fontsize=10)
    grid[0][-1].legend(title="Driven by", loc="lower right")
    figure.supxlabel("Message size. Lines are medians, and bands reach the 99th percentile.",
                     fontsize=10)
    return figure


if __name__ == "__main__":
    plots.main(__doc__, read_panels, plot)
