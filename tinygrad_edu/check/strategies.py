"""Hypothesis strategies. A failing example shrinks, and prints as Python that can be pasted.

@given(programs())
def test_gradients(program):
    assert gradcheck(program, program.inputs).status != "wrong"
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from .. import losses
from ..nn import ACTIVATIONS, MLP
from .checker import Report
from .gradients import gradcheck_model
from .programs import Program, build_program

LOSSES = "squared_error", "absolute_error", "hinge", "logistic", "exponential", "cross_entropy"
__all__ = ["mlps", "numbers", "programs"]


def numbers(limit: float = 3.0) -> st.SearchStrategy[float]:
    """Floats within ±limit. Whole numbers, where kinks and poles lie, come up often.

    >>> from hypothesis import given
    >>> @given(numbers(limit=2))
    ... def test_abs(x):
    ...     assert abs(Value(x)).data <= 2
    >>> test_abs()
    """
    hundredths = st.integers(-int(100 * limit), int(100 * limit)).map(lambda n: n / 100)
    return st.integers(-int(limit), int(limit)).map(float) | hundredths | st.floats(-limit, limit)


@st.composite
def programs(
    draw: st.DrawFn, ops: Sequence[Any] | None = None, max_steps: int = 12, constants: bool = True
) -> Program:
    """Expression DAGs with shared nodes and constants on either side.

    `ops` lists names of built-in ops and your own primitives; by default, every built-in op.

    A program has up to `max_steps` steps, and plain numbers too if `constants` is true.

    >>> from hypothesis import given
    >>> @given(programs(ops=["+", "*", "tanh"]))
    ... def test_gradients(program):
    ...     assert gradcheck(program, program.inputs).status != "wrong"
    >>> test_gradients()
    """
    return build_program(
        lambda n: draw(st.integers(0, n - 1)), lambda: draw(numbers()), ops, max_steps, constants
    )


@dataclass(frozen=True, repr=False)
class Problem:
    """A small network, a few examples and a loss."""

    sizes: tuple[int, ...]
    nonlin: str
    seed: int
    X: list[list[float]]
    y: list[Any]
    loss: Any

    def model(self) -> MLP:
        """A new copy, always with the same weights."""
        return MLP(self.sizes[0], self.sizes[1:], nonlin=self.nonlin, seed=self.seed)

    def gradcheck(self) -> Report:
        return gradcheck_model(self.model(), self.X, self.y, self.loss)

    def __repr__(self) -> str:
        nin, *nouts = self.sizes
        return (
            "from tinygrad_edu import MLP, losses\n"
            "from tinygrad_edu.check import gradcheck_model\n"
            f"model = MLP({nin}, {nouts}, nonlin={self.nonlin!r}, seed={self.seed})\n"
            f"print(gradcheck_model(model, {self.X}, {self.y}, losses.{self.loss.__name__}))"
        )

    _repr_pretty_ = Program._repr_pretty_


@st.composite
def mlps(
    draw: st.DrawFn, nonlin: str | None = None, loss: str | None = None, max_examples: int = 4
) -> Problem:
    """Networks of up to three layers, with inputs and targets that suit the loss.

    `nonlin` and `loss` fix those choices, and there are up to `max_examples` rows.

    >>> from hypothesis import given
    >>> @given(mlps(nonlin="tanh"))
    ... def test_rows(problem):
    ...     assert len(predict(problem.model(), problem.X)) == len(problem.y)
    >>> test_rows()
    """
    loss = loss or draw(st.sampled_from(LOSSES))
    nonlin = nonlin or str(draw(st.sampled_from(list(ACTIVATIONS))))
    nin, *hidden = draw(st.lists(st.integers(1, 4), min_size=1, max_size=3))
    targets: st.SearchStrategy[Any]
    if loss == "cross_entropy":
        nout = draw(st.integers(2, 4))
        targets = st.integers(0, nout - 1)
    elif loss.endswith("_error"):
        nout = draw(st.integers(1, 3))
        targets = st.lists(numbers(), min_size=nout, max_size=nout)
    else:
        nout, targets = 1, st.sampled_from([1, -1])
    rows = st.lists(numbers(), min_size=nin, max_size=nin)
    examples = draw(st.lists(st.tuples(rows, targets), min_size=1, max_size=max_examples))
    X, y = map(list, zip(*examples, strict=True))
    seed = draw(st.integers(0, 999))
    return Problem((nin, *hidden, nout), nonlin, seed, X, y, getattr(losses, loss))
