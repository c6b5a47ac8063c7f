"""Loading and examining a student's engine."""

from .examiner import EngineReport, check_engine
from .loading import load_engine

__all__ = ["EngineReport", "check_engine", "load_engine"]
