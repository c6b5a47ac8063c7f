"""Training and prediction. `step` defines the right answer; the rest gets it sooner."""

from ..support.slow_warning import SlowWarning
from ..vectorize.purity import pure
from .history import History
from .loop import fit
from .objective import batched
from .prediction import predict
from .step import DivergenceError

__all__ = ["DivergenceError", "History", "SlowWarning", "batched", "fit", "predict", "pure"]
