"""Training and prediction. `step` defines the right answer; the rest gets it sooner."""

from ..support.slow_warning import SlowWarning
from ..vectorize.purity import pure
from .diagnosis.loop import diagnose_step
from .diagnosis.model import diagnose
from .diagnosis.report import Diagnosis
from .history import History
from .loop import fit
from .objective import batched
from .prediction import predict
from .step import DivergenceError

__all__ = [
    "Diagnosis",
    "DivergenceError",
    "History",
    "SlowWarning",
    "batched",
    "diagnose",
    "diagnose_step",
    "fit",
    "predict",
    "pure",
]
