#!/usr/bin/env python3
"""Plot the CSV of bench/pingpong: a row of panels for each path, and a column for each work."""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

# Colours that colour-blind readers can tell apart, and a marker for print.
STYLES = {"cpu": ("#D55E00", "s"), "stream": ("#0072B2", "o"), "kernel": ("#009E73", "^")}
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


def size_label(size: float, _position: int) -> str:
    return f"{size / 1024:g} KiB" if size >= 1024 else f"{size:g} B"


def draw(axes: Axes, panel: Panel) -> None:
    for driver, (colour, marker) in STYLES.items():
        sizes = sorted(panel[driver])
        medians = [panel[driver][size].median for size in sizes]
        tails = [panel[driver][size].p99 for size in sizes]
        axes.plot(sizes, medians, color=colour, marker=marker, markersize=4, label=driver)
        axes.fill_between(sizes, medians, tails, color=colour, alpha=0.15, linewidth=0)
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.set_xticks([1, 32, 1024, 32768])
    axes.xaxis.set_major_formatter(FuncFormatter(size_label))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="what bench/pingpong --csv wrote")
    parser.add_argument("image", type=Path, help="its ending chooses the format: .svg, .png, .pdf")
    arguments = parser.parse_args()
    try:
        panels = read_panels(arguments.csv)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: cannot read {arguments.csv}: {error}")

    # An SVG then changes only with its data, and its words stay text.
    matplotlib.rcParams.update({"svg.hashsalt": "halyard", "svg.fonttype": "none"})
    is_svg = arguments.image.suffix == ".svg"
    try:
        plot(panels).savefig(arguments.image, metadata={"Date": None} if is_svg else None)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: cannot write {arguments.image}: {error}")


if __name__ == "__main__":
    main()
