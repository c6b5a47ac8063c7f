"""The NumPy calls for one step. Each kernel adds its forward calls, and returns its backward part.

An op on a few numbers follows its formula. An op over many has an array form here, which the tests
hold to the scalar one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..support.tables import Array
from .call_list import CallList, Slot, copy, number
from .formulas import Term, built_in
from .layout import ArrayStep

Backward = Callable[[Slot], None]  # it takes the upstream gradient
dot = np.ndarray.dot
# With floats, these give inf and NaN just as they do with arrays, and never raise.
NEVER_RAISE = {np.add, np.subtract, np.multiply, np.negative, np.abs, np.sign, np.tanh}
NEVER_RAISE |= {np.maximum, np.minimum}
OPS_THAT_NEVER_RAISE = "sigmoid", "softplus"


def kernel(calls: CallList, step: ArrayStep, is_careful: bool) -> Backward:
    """A careful kernel is slower, and copes with infinite slopes and extreme logits."""
    out = calls.body(step.result)
    if step.op.value is not None:
        return by_formula(calls, step, out, is_careful)
    if step.op.name == "cross_entropy":
        return cross_entropy(calls, step, out, is_careful)
    return KERNELS[step.op.name](calls, step, out)


def by_formula(calls: CallList, step: ArrayStep, out: Slot, is_careful: bool) -> Backward:
    formula = step.op
    can_raise = formula.name not in OPS_THAT_NEVER_RAISE or formula is not built_in(formula.name, 1)
    found: dict[Any, Slot] = {f"x{i}": calls.read(x) for i, x in enumerate(step.operands)}

    def raw(term: Term, into: Slot | None = None) -> Slot:
        """Only the steps that are needed run, so predictions cost no derivative."""
        if isinstance(term, float):
            return number(term)
        pending = [term]
        while pending:
            if (name := pending[-1]) in found:
                pending.pop()
                continue
            function, terms = formula.steps[int(name[1:])]
            if missing := [t for t in terms if isinstance(t, str) and t not in found]:
                pending += missing
            else:
                found[name] = apply(function, terms, into if name == term else None)
        return found[term]

    def as_float(term: Term) -> Slot:
        if raw(term).array.dtype == bool and (term, float) not in found:
            found[term, float] = calls.call(copy, raw(term))
        return found.get((term, float)) or raw(term)

    def apply(function: Any, terms: tuple[Term, ...], into: Slot | None) -> Slot:
        if function is np.where:
            return calls.call(choose, raw(terms[0]), *map(as_float, terms[1:]), out=into)
        if "dd->?" not in function.types and "d->?" not in function.types:
            numbers = [*map(as_float, terms)]
            result = calls.call(function, *numbers, out=into)
            if can_raise and function not in NEVER_RAISE:
                calls.may_fail(result, *numbers)
            return result
        operands = [*map(raw, terms)]
        shape = np.broadcast_shapes(*(x.array.shape for x in operands))
        return calls.call(function, *operands, out=calls.new(*shape, dtype=bool))

    assert formula.value is not None
    if (value := raw(formula.value, out)) is not out:
        calls.call(copy, value, out=out)

    def backward(upstream: Slot) -> None:
        for operand, local in zip(step.operands, formula.local_grads, strict=True):
            if operand.learns and local == 1.0:
                calls.hand_back(operand, out.width, upstream)
            elif operand.learns and local != 0.0:
                times = along_edge if is_careful else np.multiply
                calls.hand_back(operand, out.width, call(calls, times, upstream, as_float(local)))

    return backward


def call(
    calls: CallList, function: Any, *arguments: Any, shape: Any = None
) -> Callable[[Slot], Any]:
    """The call, once its output is known. It writes there as if to an array of this shape."""
    return lambda out: calls.call(function, *arguments, out=out.shaped(*shape) if shape else out)


def choose(condition: Array, a: Array, b: Array, out: Array) -> None:
    out[...] = np.where(condition, a, b)


def along_edge(upstream: Array, local: Array, out: Array) -> None:
    out[...] = np.where(local == 0, 0.0, upstream * local)  # as in Value._backward


def matrix(calls: CallList, step: ArrayStep, out: Slot) -> Backward:
    """If the weights meet several inputs, as in a convolution, those count as more examples."""
    w, x = step.operands
    W = calls.read(w, 1).shaped(*w.shape)
    X = calls.read(x, out.width).shaped(x.shape[0], -1)
    calls.call(dot, W, X, out=out.shaped(w.shape[0], -1))

    def backward(upstream: Slot) -> None:
        # Multiplying along each edge and adding where edges meet is a matrix product again.
        upstream = upstream.shaped(w.shape[0], -1)
        calls.hand_back(w, 1, call(calls, dot, upstream, X.T, shape=w.shape))
        calls.hand_back(x, out.width, call(calls, dot, W.T, upstream, shape=X.array.shape))

    return backward


def lookup(calls: CallList, step: ArrayStep, out: Slot) -> Backward:
    """`pick` from a table that all examples share, as an embedding does."""
    items, index = step.operands
    table = calls.read(items, 1).shaped(*items.shape)
    positions = whole(calls, calls.read(index, out.width).shaped(-1))
    calls.call(take_columns, table, positions, out=out.shaped(items.shape[0], -1))

    def backward(upstream: Slot) -> None:
        starts = np.arange(0, items.size, items.shape[1])[:, None]
        cells = calls.new(len(starts), len(positions.array), dtype=np.intp)
        calls.call(np.add, starts, positions, out=cells)
        calls.hand_back(items, 1, call(calls, tally, cells.shaped(-1), upstream.shaped(-1)))

    return backward


def whole(calls: CallList, x: Slot) -> Slot:
    return calls.call(copy, x, out=calls.new(*x.array.shape, dtype=np.intp))


def take_columns(table: Array, positions: Array, out: Array) -> None:
    table.take(positions, 1, out, "clip")


def tally(cells: Array, amounts: Array, out: Array) -> None:
    out[:, 0] = np.bincount(cells, amounts, len(out))


# In the kernels below, each column is one node for one example, and holds that node's inputs.


def columns(calls: CallList, step: ArrayStep, out: Slot) -> list[Slot]:
    return [calls.read(x, out.width).shaped(-1, out.array.size) for x in step.operands]


def by_slopes(calls: CallList, step: ArrayStep, out: Slot, *slopes: Callable[[], Slot]) -> Backward:
    def backward(upstream: Slot) -> None:
        for operand, slope in zip(step.operands, slopes, strict=False):
            if operand.learns:
                factors = upstream.shaped(1, -1), slope()
                share = call(calls, np.multiply, *factors, shape=(-1, out.array.size))
                calls.hand_back(operand, out.width, share)

    return backward


def total(calls: CallList, step: ArrayStep, out: Slot) -> Backward:
    calls.total(columns(calls, step, out)[0], out)
    return by_slopes(calls, step, out, partial(number, 1.0))


def dots(calls: CallList, step: ArrayStep, out: Slot) -> Backward:
    w, x = columns(calls, step, out)
    if w.array.size > 10_000:  # then a single pass is worth einsum's slow start
        calls.call(sum_of_products, w, x, out=out.shaped(-1))
    else:
        calls.total(calls.call(np.multiply, w, x), out)
    return by_slopes(calls, step, out, lambda: x, lambda: w)


def sum_of_products(w: Array, x: Array, out: Array) -> None:
    np.einsum("ij,ij->j", w, x, out=out)


def largest(xs: Array, out: Array) -> None:
    np.maximum.reduce(xs, axis=0, out=out, keepdims=True)


def maximum(calls: CallList, step: ArrayStep, out: Slot) -> Backward:
    (xs,) = columns(calls, step, out)
    top = calls.call(largest, xs, out=out.shaped(1, -1))

    def is_first_largest() -> Slot:
        ranks = np.arange(len(xs.array), 0, -1.0)[:, None]
        ranked = calls.call(np.multiply, equal(calls, xs, top), ranks)
        return equal(calls, ranked, calls.call(largest, ranked, out=calls.new(1, xs.width)))

    return by_slopes(calls, step, out, is_first_largest)


def equal(calls: CallList, a: Slot, b: Slot) -> Slot:
    return calls.call(np.equal, a, b)


def one_hot(calls: CallList, index: Slot, count: int) -> Slot:
    if count > 64:
        return equal(calls, Slot(np.arange(float(count))[:, None]), index)
    positions, out = whole(calls, index.shaped(-1)), calls.new(count, index.width)
    return calls.call(take_columns, Slot(np.eye(count)), positions, out=out)


def pick(calls: CallList, step: ArrayStep, out: Slot) -> Backward:
    items, index = columns(calls, step, out)
    calls.call(take_each, items, whole(calls, index), out=out.shaped(1, -1))
    return by_slopes(calls, step, out, lambda: one_hot(calls, index, len(items.array)))


def take_each(items: Array, index: Array, out: Array) -> None:
    out[...] = np.take_along_axis(items, index.clip(0, len(items) - 1), 0)


def shifted_exp(calls: CallList, xs: Slot, shift: Slot, out: Slot) -> Callable[[], Slot]:
    """Write log Σ exp(x - shift). Returns what gives each term's share of that sum."""
    weights = calls.call(np.subtract, xs, shift)
    mass = calls.total(calls.call(np.exp, weights, out=weights))
    calls.call(np.log, mass, out=out)
    return lambda: calls.call(np.divide, weights, mass, out=weights)


def logsumexp(calls: CallList, step: ArrayStep, out: Slot) -> Backward:
    (xs,), flat = columns(calls, step, out), out.shaped(1, -1)
    top = calls.call(largest, xs, out=calls.new(1, xs.width))
    shares = shifted_exp(calls, xs, top, flat)
    calls.may_fail(calls.call(np.add, flat, top, out=flat))
    return by_slopes(calls, step, out, shares)


def cross_entropy(calls: CallList, step: ArrayStep, out: Slot, is_careful: bool) -> Backward:
    (logits, target), flat = columns(calls, step, out), out.shaped(1, -1)
    is_target = one_hot(calls, target, len(logits.array))
    if is_careful:
        right = calls.call(take_each, logits, whole(calls, target), out=calls.new(1, flat.width))
        top = calls.call(largest, logits, out=calls.new(1, flat.width))
        shares = shifted_exp(calls, logits, top, flat)
        calls.call(np.add, flat, calls.call(np.subtract, top, right), out=flat)
    else:  # the right class's logit is shift enough, until the loss passes 700
        right = calls.total(calls.call(np.multiply, logits, is_target))
        shares = shifted_exp(calls, logits, right, flat)
    calls.may_fail(flat)
    return by_slopes(calls, step, out, lambda: calls.call(np.subtract, shares(), is_target))


KERNELS: dict[str, Callable[[CallList, ArrayStep, Slot], Backward]] = {
    "@": matrix,
    "lookup": lookup,
    "sum": total,
    "dot": dots,
    "maximum": maximum,
    "pick": pick,
    "logsumexp": logsumexp,
}
