"""Testing gradients: a checker, and random programs.

The Hypothesis strategies are in `tinygrad_edu.check.strategies`.
"""

from importlib import import_module
from typing import Any

from .checker import Report
from .gradients import gradcheck, gradcheck_model
from .programs import Program, random_program

__all__ = ["Program", "Report", "gradcheck", "gradcheck_model", "random_program"]


def __getattr__(name: str) -> Any:
    """The checks of a whole engine build on this package, so they load on first use."""
    if name not in ("check_engine", "load_engine"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("..homework", __name__), name)
