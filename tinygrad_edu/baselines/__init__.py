"""What networks are compared with: boosting and kernel methods, written beside their formulas."""

from .boosting import AdaBoost
from .game import error_matrix, solve_game
from .gradient_boosting import GradientBoosting
from .kernels import KernelPerceptron, KernelRidge
from .stumps import Stump, StumpSearch

__all__ = [
    "AdaBoost",
    "GradientBoosting",
    "KernelPerceptron",
    "KernelRidge",
    "Stump",
    "StumpSearch",
    "error_matrix",
    "solve_game",
]
