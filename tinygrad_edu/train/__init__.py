"""Training and prediction. `step` defines the right answer; the rest gets it sooner."""

from .loop import History, fit, predict
from .step import DivergenceError

__all__ = ["DivergenceError", "History", "fit", "predict"]
