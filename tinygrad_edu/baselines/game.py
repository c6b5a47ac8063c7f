"""Boosting as a zero-sum game: one player picks a stump, the other an example that it errs on."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..support.checks import check_count
from ..support.tables import Array, as_labels, as_table, check_lengths
from .boosting import normalized_exp
from .estimator import as_matrix, as_signs
from .stumps import Stump, StumpSearch

MAX_CELLS = 50_000_000


class Game(NamedTuple):
    """The game's value, ½ - γ*, lies between `lower` and `upper` at every round."""

    vote: Array  # a weight for each stump
    weights: Array  # and for each example
    lower: Array  # the least error of any stump, against the examples' mean weights so far
    upper: Array  # the largest share of the vote so far that errs on one example

    @property
    def value(self) -> float:
        return float(self.lower[-1] + self.upper[-1]) / 2

    @property
    def gap(self) -> Array:
        return self.upper - self.lower


def error_matrix(X: Any, y: Any) -> tuple[Array, list[Stump]]:
    """A row for each stump, with 1 where it errs on an example; and the stumps.

    >>> errors, stumps = error_matrix([[0], [1], [2]], [-1, 1, -1])
    >>> errors.shape == (len(stumps), 3)
    True
    """
    X, (_, y) = as_matrix(X), as_signs(as_labels(y))
    check_lengths(X, y)
    search = StumpSearch(X)
    if len(search) * len(X) > MAX_CELLS:
        raise ValueError(
            f"{len(search):,} stumps x {len(X):,} examples is over {MAX_CELLS:,} cells; "
            "use fewer rows or columns"
        )
    stumps = search.all()
    return np.array([stump(X) != y for stump in stumps], dtype=float), stumps


def solve_game(errors: Any, rounds: int = 2000) -> Game:
    """Multiplicative weights on the examples, against the best stump in each round.

    `errors` comes from `error_matrix`, and the game has `rounds` rounds.

    >>> errors, _ = error_matrix([[0], [1], [2]], [-1, 1, -1])
    >>> round(solve_game(errors).value, 1)
    0.3
    """
    errors = as_table(errors, "errors").astype(float, copy=False)
    if errors.ndim != 2 or errors.min() < 0 or errors.max() > 1:
        raise ValueError("errors: expected a matrix of numbers from 0 to 1")
    stumps, examples = errors.shape
    rate = math.sqrt(8 * math.log(examples) / check_count("rounds", rounds))
    picks, stump_errors = np.zeros((2, stumps))
    misses, weights = np.zeros((2, examples))
    lower, upper = np.empty((2, rounds))
    for t in range(rounds):
        p = normalized_exp(rate * misses)  # examples that were missed more often weigh more
        weighted_errors = errors @ p
        best = weighted_errors.argmin()
        picks[best] += 1
        misses += errors[best]
        weights += p
        stump_errors += weighted_errors
        lower[t], upper[t] = stump_errors.min() / (t + 1), misses.max() / (t + 1)
    return Game(picks / rounds, weights / rounds, lower, upper)
