"""What to get from a function of one example: its outputs, or a loss with its gradient.

A task says how to get that on each engine. An `Evaluator` chooses between the two.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..engine import Value, topological_order
from ..graph.gradients import backpropagate, local_derivatives
from ..support.numbers import as_float, data_of, is_many
from ..support.tables import Array
from ..vectorize.plan import BatchRun


class Task:
    """Plans are kept by `name`, so two tasks of one evaluator must not share it."""

    learns = ""  # as in Layout

    def __init__(self, name: str, function: Callable[..., Any], drops: bool = False) -> None:
        """`drops` says whether dropout may be on."""
        self.name, self.function, self.drops = name, function, drops

    def on_arrays(self, runs: Iterator[BatchRun], count: int, values: list[Value]) -> Array:
        """The result, from runs that cover `count` examples between them."""
        raise NotImplementedError

    def on_scalars(self, results: Iterator[Any], values: list[Value]) -> Array:
        """The same, from what the function returned for each example."""
        raise NotImplementedError


class Outputs(Task):
    """The outputs for each example."""

    def on_arrays(self, runs: Iterator[BatchRun], count: int, values: list[Value]) -> Array:
        result, start = None, 0
        for run in runs:
            if result is None:
                result = np.empty((count, *run.shape))
            result[start : start + len(run.outputs)] = run.outputs.reshape(-1, *run.shape)
            start += len(run.outputs)
        assert result is not None
        return result

    def on_scalars(self, results: Iterator[Any], values: list[Value]) -> Array:
        outputs = [np.array(numbers(result)) for result in results]
        if sizes := {output.size for output in outputs if output.shape != outputs[0].shape}:
            raise ValueError(
                f"the model gave {outputs[0].size} output(s) for one row, "
                f"and {sizes.pop()} for another of the same length"
            )
        return np.array(outputs)


def numbers(output: Any) -> Any:
    return [*map(numbers, output)] if is_many(output) else as_float(data_of(output))


class Gradient(Task):
    """The gradient of the examples' summed loss for each Value, and after it that loss."""

    learns = "θ"

    def on_arrays(self, runs: Iterator[BatchRun], count: int, values: list[Value]) -> Array:
        result = np.zeros(len(values) + 1)
        for run in runs:
            result[: len(run.gradient)] += run.gradient * len(run.outputs)
            result[-1] += run.outputs.sum()
        return result

    def on_scalars(self, results: Iterator[Any], values: list[Value]) -> Array:
        result, leaves = np.zeros(len(values) + 1), set(values)
        for loss in results:
            # A Value that was computed beforehand counts as a leaf, as it does in a plan.
            path = [x for x in topological_order(loss) if x.inputs and x not in leaves]
            grads = backpropagate(path, local_derivatives) if loss in path[-1:] else {loss: 1.0}
            result += [*(grads.get(value, 0.0) for value in values), loss.data]
        return result
