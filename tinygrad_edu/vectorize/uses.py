"""What we replay code for: its outputs, or a loss with its gradient."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..graph.gradients import zeroed_grads
from ..support.numbers import as_float, data_of, is_many
from ..support.tables import Array
from .plan import Run
from .replay import Replay


class Outputs(Replay):
    """The outputs for each example. Nothing is dropped out."""

    is_evaluation = True

    def on_arrays(self, runs: Iterator[Run], count: int) -> Array:
        result, start = None, 0
        for run in runs:
            if result is None:
                result = np.empty((count, *run.shape))
            result[start : start + len(run.outputs)] = run.outputs.reshape(-1, *run.shape)
            start += len(run.outputs)
        assert result is not None
        return result

    def on_scalars(self, examples: Iterable[list[Any]]) -> Array:
        outputs = [np.array(numbers(self.function(*example))) for example in examples]
        if sizes := {output.size for output in outputs if output.shape != outputs[0].shape}:
            raise ValueError(
                f"the model gave {outputs[0].size} output(s) for one row, "
                f"and {sizes.pop()} for another of the same length"
            )
        return np.array(outputs)


def numbers(output: Any) -> Any:
    return [*map(numbers, output)] if is_many(output) else as_float(data_of(output))


class Gradient(Replay):
    """The gradient of the examples' summed loss, and after it that loss."""

    learns = "θ"

    def on_arrays(self, runs: Iterator[Run], count: int) -> Array:
        result = np.zeros(len(self.parameters) + 1)
        for run in runs:
            result[:-1] += run.gradient * len(run.outputs)
            result[-1] += run.outputs.sum()
        return result

    def on_scalars(self, examples: Iterable[list[Any]]) -> Array:
        total = 0.0
        with zeroed_grads(self.parameters):
            for example in examples:
                loss = self.function(*example)
                loss.backward()
                total += loss.data
            return np.array([*(p.grad for p in self.parameters), total])
