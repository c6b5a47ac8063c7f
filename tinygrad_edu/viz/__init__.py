"""Pictures: graphs, the stepper, worksheets, plots and replays of training."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .diagrams.drawing import draw
from .diagrams.explanation import explain
from .diagrams.slides import step_pictures
from .pages.stepper import step_through
from .worksheets.sheets import worksheet

if TYPE_CHECKING:
    from .pages.replay import record, watch
    from .plots.charts import plot_boundary, plot_fit, plot_loss
    from .plots.health import plot_gradients
    from .plots.landscape import plot_landscape

__all__ = [
    "draw",
    "explain",
    "plot_boundary",
    "plot_fit",
    "plot_gradients",
    "plot_landscape",
    "plot_loss",
    "record",
    "step_pictures",
    "step_through",
    "watch",
    "worksheet",
]
HOMES = {
    "record": ".pages.replay",
    "watch": ".pages.replay",
    "plot_gradients": ".plots.health",
    "plot_landscape": ".plots.landscape",
}


def __getattr__(name: str) -> Any:
    """NumPy and matplotlib are slow to import, so they wait until a plot is wanted."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(HOMES.get(name, ".plots.charts"), __name__), name)
