"""What the scripts that plot a benchmark's CSV share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

Table = TypeVar("Table")

# Colours that colour-blind readers can tell apart, and a marker for print.
RED, BLUE, GREEN, SKY = ("#D55E00", "s"), ("#0072B2", "o"), ("#009E73", "^"), ("#56B4E9", "v")


def size_label(size: float, _position: int) -> str:
    power = 2 if size >= 1 << 20 else 1 if size >= 1 << 10 else 0
    return f"{size / 1024 ** power:g} {('B', 'KiB', 'MiB')[power]}"


def set_scales(axes: Axes, sizes: list[int]) -> None:
    """Show times against sizes, both logarithmic."""
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.set_xticks(sizes)
    axes.xaxis.set_major_formatter(FuncFormatter(size_label))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)


def main(description: str | None, read: Callable[[Path], Table],
         plot: Callable[[Table], Figure]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("csv", type=Path, help="what the benchmark wrote")
    parser.add_argument("image", type=Path, help="its ending chooses the format: .svg, .png, .pdf")
    arguments = parser.parse_args()
    try:
        table = read(arguments.csv)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: cannot read {arguments.csv}: {error}")

    # An SVG then changes only with its data, and its words stay text.
    matplotlib.rcParams.update({"svg.hashsalt": "halyard", "svg.fonttype": "none"})
    is_svg = arguments.image.suffix == ".svg"
    try:
        plot(table).savefig(arguments.image, metadata={"Date": None} if is_svg else None)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: cannot write {arguments.image}: {error}")
