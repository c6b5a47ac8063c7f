"""ReLU networks whose weights are written down, not trained."""

import numpy as np

from tinygrad_edu import MLP


def with_weights(model, numbers):
    """Each neuron's weights, then its bias, in order."""
    for p, number in zip(model.parameters(), numbers, strict=True):
        p.data = float(number)
    return model


def interpolating_network(f, K):
    """K units that join f's values at K + 1 even points of [-1, 1]. Each changes the slope."""
    knots = np.linspace(-1, 1, K + 1)
    slopes = np.diff(f(knots)) / np.diff(knots)
    hidden = [number for knot in knots[:-1] for number in (1, -knot)]
    return with_weights(MLP(1, [K, 1]), [*hidden, *np.diff(slopes, prepend=0), f(knots[0])])


def tent_network(depth):
    """The tent map 2·relu(x) - 4·relu(x - ½), applied `depth` times."""
    first, later, last = [1, 0, 1, -0.5], [2, -4, 0, 2, -4, -0.5], [2, -4, 0]
    return with_weights(MLP(1, [2] * depth + [1]), first + later * (depth - 1) + last)


def count_pieces(heights):
    """Straight pieces, given heights on an even grid that includes every kink."""
    return 1 + int((np.abs(np.diff(heights, 2)) > 1e-9).sum())
