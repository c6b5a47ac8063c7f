"""Finite differences that know how far they can be trusted."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

from ..engine import Value
from ..graph.gradients import local_derivatives
from ..graph.rules import rule_of

EPSILON = sys.float_info.epsilon
OFFSETS = -1.0, -0.5, 0.5, 1.0  # where the probes stand, in steps from the centre
RELATIVE = 1e-7  # differences below this share of the slope are not worth a verdict
DECISIVE = 1e-4  # with a tolerance above this share, agreement proves nothing


class Estimate(NamedTuple):
    slope: float
    roughness: float  # how far the function is from smooth between the probes
    noise: float  # what rounding can do to the slope
    step: float

    @property
    def tolerance(self) -> float:
        return RELATIVE * abs(self.slope) + 4 * self.roughness + self.noise

    @property
    def is_decisive(self) -> bool:
        return self.tolerance <= DECISIVE * max(1.0, abs(self.slope))

    def agrees_with(self, slope: float) -> bool:
        return abs(slope - self.slope) <= self.tolerance


def estimate(centre: float, probes: Sequence[float], step: float, rounding: float) -> Estimate:
    """The slope from a function's values at the centre and at OFFSETS."""
    far_left, left, right, far_right = (probe - centre for probe in probes)
    wide, narrow = (far_right - far_left) / (2 * step), (right - left) / step
    # On a smooth curve, halving the step halves the difference between the one-sided slopes.
    # At a kink it does not, even where the two central slopes agree.
    bend = abs(4 * (right + left) - (far_right + far_left)) / step
    slope = narrow + (narrow - wide) / 3  # Richardson: cancels the error in step²
    return Estimate(slope, max(abs(narrow - wide), bend), 16 * rounding / step, step)


def steps_for(x: float) -> list[float]:
    """Steps to try, best guess first. Powers of two keep x ± step exact."""
    scale = max(1.0, abs(x))
    steps = [scale * 2.0**-16, scale * 2.0**-21, scale * 2.0**-11, scale * 2.0**-27, scale / 64]
    if 1e-300 < abs(x) < 1e-3:  # as for log(1e-9), where any fixed step crosses the pole
        steps.append(abs(x) * 2.0**-14)
    return [2.0 ** math.frexp(step)[1] / 2 for step in steps]


def is_elementary(node: Value) -> bool:
    rule = rule_of(node)
    return bool(rule and not rule.is_primitive and rule.name not in ("logsumexp", "cross_entropy"))


def rounding_in(node: Value) -> float:
    """The most that computing this one node can be off by."""
    terms = zip(local_derivatives(node), node.inputs, strict=True)
    sizes = [abs(local * source.data) for local, source in terms]
    if node.inputs and not is_elementary(node):
        sizes.append(1.0)  # it may pass through numbers near 1, as log(1 + tiny) does
    return EPSILON * (abs(node.data) + sum(filter(math.isfinite, sizes))) + sys.float_info.min
