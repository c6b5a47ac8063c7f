"""Pictures: graphs, the stepper, plots and replays of training. They only read the graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .drawing import draw
from .stepper import step_through
from .text import explain

if TYPE_CHECKING:
    from .plots import plot_boundary, plot_fit, plot_loss
    from .replay import record, watch

__all__ = [
    "draw",
    "explain",
    "plot_boundary",
    "plot_fit",
    "plot_loss",
    "record",
    "step_through",
    "watch",
]


def __getattr__(name: str) -> Any:
    """NumPy and matplotlib are slow to import, so they wait until a plot is wanted."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".plots" if "plot" in name else ".replay", __name__), name)
