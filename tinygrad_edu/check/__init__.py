"""Testing gradients: a checker, random programs, and checks of any micrograd-style engine.

The Hypothesis strategies are in `tinygrad_edu.check.strategies`.
"""

from .engines import EngineReport, check_engine
from .gradients import Report, gradcheck, gradcheck_model
from .loading import load_engine
from .programs import Program, random_program

__all__ = [
    "EngineReport",
    "Program",
    "Report",
    "check_engine",
    "gradcheck",
    "gradcheck_model",
    "load_engine",
    "random_program",
]
