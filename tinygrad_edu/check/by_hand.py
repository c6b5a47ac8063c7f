"""Judging gradients that were worked out by hand, and naming the likely slip."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..arrays import data
from ..engine import Value
from ..graph.gradients import along_edges, local_derivatives
from ..support.tables import Array
from .checker import Row

RELATIVE = 1e-6  # of the largest entry, so that float32 will do
LARGEST_BATCH = 100_000


def judged(
    name: str, given: Any, leaves: Array, rows: list[Row], grads: Mapping[Value, float]
) -> list[Row]:
    """The rows of one input, with the student's numbers in the place of backprop's."""
    try:
        claimed = data(given)
    except (TypeError, ValueError) as error:
        raise ValueError(f"gradients: that of {name} is no array of numbers: {error}") from None
    right = np.array([row.numeric for row in rows]).reshape(leaves.shape)
    is_known = np.array([row.status != "undecided" for row in rows]).reshape(leaves.shape)
    tolerance = np.array([row.tolerance for row in rows]).reshape(leaves.shape)
    tolerance = np.where(
        is_known, tolerance + RELATIVE * np.abs(right[is_known]).max(initial=0), np.inf
    )
    truth = Truth(np.where(is_known, right, 0.0), tolerance)
    if claimed.size == 1 and not leaves.shape:
        claimed = claimed.reshape(())
    if claimed.shape != leaves.shape:
        reason = (
            f"the gradient of {name} has the shape {claimed.shape}, and must have {leaves.shape}"
        )
        reason += likely(truth.slip_in(claimed) or slip_in_shape(claimed.shape, leaves.shape))
        return [row._replace(backprop=math.nan, status="wrong", reason=reason) for row in rows]
    slip = ""
    if not truth.equals(claimed):
        slip = likely(truth.slip_in(claimed) or one_term_only(claimed, leaves, grads))
    found = []
    for row, x, allowed in zip(rows, claimed.flat, tolerance.flat, strict=True):
        row = row._replace(backprop=float(x), op="")
        if row.status != "undecided":
            is_right = abs(x - row.numeric) <= allowed
            reason = f"the gradient of {row.input} is {row.numeric:.6g}, and not {x:.6g}{slip}"
            status, reason = ("ok", "") if is_right else ("wrong", reason)
            row = row._replace(status=status, reason=reason, tolerance=float(allowed))
        found.append(row)
    return found


def likely(slip: str) -> str:
    return f". Likely: {slip}" if slip else ""


class Truth:
    """The gradient that differences give, to try the usual slips against."""

    def __init__(self, right: Array, tolerance: Array) -> None:
        self.right, self.tolerance = right, tolerance

    def equals(self, claimed: Array) -> bool:
        return bool(
            ((np.abs(claimed - self.right) <= self.tolerance) | np.isinf(self.tolerance)).all()
        )

    def slip_in(self, claimed: Array) -> str:
        """What, if undone, would make it right."""
        if not np.isfinite(claimed).all():
            return "an overflow or a division by 0, since it is not finite"
        if not (np.abs(self.right) > self.tolerance).any():
            return ""  # anything times 0 would match
        for mended, slips in rearrangements(claimed, self.right.shape):
            place = np.abs(self.right).argmax()
            factor = float(mended.flat[place] / self.right.flat[place])
            if not factor or not self.equals(mended / factor):
                continue
            if (scale := slips_in_scale(factor)) is not None and slips + scale:
                return ", and ".join(slips + scale)
        is_same_shape = claimed.shape == self.right.shape
        if is_same_shape and np.allclose(
            claimed, self.right, rtol=0.01, atol=5e-3 * np.abs(self.right).max()
        ):
            return "rounding, since it agrees to about two digits; keep more of them"
        return ""


def rearrangements(claimed: Array, shape: tuple[int, ...]) -> Iterator[tuple[Array, list[str]]]:
    """The claimed gradient in the right shape, in each way that undoes a usual slip."""
    if claimed.shape == shape:
        yield claimed, []
    if claimed.ndim > 1 and claimed.T.shape == shape:
        yield claimed.T, ["it is transposed"]
    if claimed.shape != shape and np.squeeze(claimed).shape == np.squeeze(np.empty(shape)).shape:
        yield claimed.reshape(shape), ["only its shape is off, by an axis of length 1"]
    for axis, length in enumerate(claimed.shape):
        total = claimed.sum(axis)
        if length > 1 and np.squeeze(total).shape == np.squeeze(np.empty(shape)).shape:
            yield total.reshape(shape), [f"a sum over the batch is missing (axis {axis})"]


def slips_in_scale(factor: float) -> list[str] | None:
    """None if the factor is no whole number and no 1/n, and so may be chance."""
    slips = ["the sign is flipped"] if factor < 0 else []
    size = max(abs(factor), 1 / abs(factor))
    if size > LARGEST_BATCH or not math.isclose(size, n := round(size), rel_tol=1e-5):
        return None
    if n > 1 and abs(factor) > 1:
        slips.append(f"it is {n} times too large, as if a factor of 1/{n} for a mean were missing")
    elif n > 1:
        slips.append(f"it has an extra factor of 1/{n}, as if it took a mean in the place of a sum")
    if n == 2:
        slips[-1] += ", or the 2 of a square were mislaid"
    return slips


def slip_in_shape(claimed: tuple[int, ...], right: tuple[int, ...]) -> str:
    if claimed[::-1] == right:
        return "it is transposed"
    if len(claimed) == len(right) == 1:
        return "it is summed over the wrong axis"
    return "a sum over the batch is missing" if len(claimed) > len(right) else ""


def one_term_only(claimed: Array, leaves: Array, grads: Mapping[Value, float]) -> str:
    """Whether each entry is what a single one of its several edges sends back."""
    shares: dict[Value, list[float]] = defaultdict(list)
    wanted = set(leaves.flat)
    for node, grad in grads.items():
        if not wanted.isdisjoint(node.inputs):
            for x, share in zip(
                node.inputs, along_edges(grad, local_derivatives(node)), strict=True
            ):
                shares[x].append(share)
    for x, leaf in zip(claimed.flat, leaves.flat, strict=True):
        if len(shares[leaf]) < 2 or not np.isclose(shares[leaf], x, rtol=1e-5, atol=0).any():
            return ""
    return "a sum over the batch is missing: this is the share of one example, or of one use"
