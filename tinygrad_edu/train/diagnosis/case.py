"""A model with its data and its loss, and the sample that the experiments use."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...engine import Value, topological_order
from ...support.examples import Block, Examples
from ...support.numbers import data_of
from ...support.tables import Array
from ..guessing import loss_of_guessing
from ..health import groups_of
from .listening import Listener, definition_of

SAMPLE = 256
MOST_PROBED = 64  # rows whose targets are tried against made-up outputs
TROUBLE = ArithmeticError, ValueError, LookupError  # that a model or a loss may raise


class Example(NamedTuple):
    """One row, run on the scalar engine."""

    row: int
    x: Any
    target: Any
    output: Array  # of Values, in the shape that the model gave
    loss: Value
    order: list[Value]  # the loss's graph

    @property
    def output_graph(self) -> list[Value]:
        outputs = [v for v in self.output.flat if isinstance(v, Value)]
        return topological_order(Value(0.0, outputs))[:-1]


class Case:
    def __init__(self, model: Any, loss: Callable[[Any, Any], Any], data: Examples) -> None:
        self.model, self.loss, self.data = model, loss, data
        block = max(data.blocks, key=lambda block: len(block.rows))
        self.sample: Block = block.part(
            np.random.default_rng(0).permutation(len(block.rows))[:SAMPLE]
        )
        self.groups = groups_of(model)
        self.parameters = [p for members in self.groups.values() for p in members]
        self.place = str(definition_of(loss))  # the loss's line, if it is the student's
        self.listener = Listener()  # it hears the first of the examples
        self.examples: list[Example] = []
        self.gives_arrays = False  # whether the model returns a NumPy array, and not a list
        self.work = 0.0  # for one example on the scalar engine, as `budget` counts it

    @cached_property
    def outputs(self) -> Array:
        """The numbers that the model gave for the examples, with a row for each."""
        return np.array([[data_of(v) for v in x.output.flat] for x in self.examples], float)

    @property
    def targets(self) -> list[Any]:
        return self.sample.tables[1][:MOST_PROBED].tolist()  # type: ignore[no-any-return]

    def loss_at(self, outputs: Any, target: Any) -> float:
        return float(data_of(self.loss_on(outputs, target)))

    def loss_on(self, outputs: Any, target: Any) -> Any:
        """The loss if the model gave these numbers. It is NaN outside the loss's domain."""
        shape = self.examples[0].output.shape
        numbers = np.broadcast_to(np.ravel(outputs), math.prod(shape)).tolist()
        made = np.array([*map(Value, numbers)], object).reshape(shape)
        try:
            return self.loss(made if self.gives_arrays else made.tolist(), target)
        except TROUBLE:
            return math.nan

    def mean_loss_at(self, outputs: Iterable[Any], targets: Iterable[Any]) -> float:
        return float(np.mean([*map(self.loss_at, outputs, targets, strict=True)]))

    def guessing(self, sample: Block) -> float:
        """The loss of a model that ignores its inputs. For a loss of the user's it is estimated."""
        y = sample.tables[1]
        if (known := loss_of_guessing(self.loss, y)) is not None:
            return known
        width = self.outputs.shape[1]
        guesses = [0.0, 1 / max(2, width), self.outputs.mean(axis=0)]
        if y[0].size == width:
            guesses.append(y.mean(axis=0))
        targets = y[:MOST_PROBED].tolist()
        losses = [self.mean_loss_at([guess] * len(targets), targets) for guess in guesses]
        return min(filter(math.isfinite, losses), default=math.nan)
