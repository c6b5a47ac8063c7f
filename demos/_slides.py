"""The look that the demos share. Figures go to the folder named on the command line."""

import sys
import time
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from tinygrad_edu.viz.plots.charts import save_figure
from tinygrad_edu.viz.style import SERIES

sys.stdout.reconfigure(errors="backslashreplace")  # a console may have no Greek letters
FILES = [path for path in map(Path, sys.argv[1:]) if path.is_file() or path.suffix == ".txt"]
OUT = Path(next((word for word in sys.argv[1:] if Path(word) not in FILES), "out/gallery"))
mpl.rcParams.update(
    {
        "font.size": 12,
        "axes.titlesize": 13,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": mpl.cycler(color=SERIES),
        "legend.frameon": False,
        "legend.fontsize": 11,
        "lines.linewidth": 2,
    }
)


def slide(title, columns, rows=1, height=4.4, **options):
    """The panels of a new figure."""
    figure = Figure(figsize=(12, height), layout="constrained")
    figure.suptitle(title, fontsize=16, fontweight="bold")
    return figure.subplots(rows, columns, **options)


def save(panels):
    """Save the figure under the running script's name."""
    path = OUT / f"{Path(sys.argv[0]).stem}.png"
    save_figure(panels.flat[0].figure, path)
    print(f"Wrote {path}")


def timed(job, repeats=1):
    """The job's least time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
