"""Pictures: graphs, the stepper, plots and replays of training. They only read the graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .graphs.drawing import draw
from .graphs.explanation import explain
from .pages.stepper import step_through

if TYPE_CHECKING:
    from .pages.replay import record, watch
    from .plots.charts import plot_boundary, plot_fit, plot_loss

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
    return getattr(
        import_module(".plots.charts" if "plot" in name else ".pages.replay", __name__), name
    )
