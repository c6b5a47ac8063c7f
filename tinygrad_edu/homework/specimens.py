"""Building a student's Neuron, Layer and MLP, calling them, and finding their weights."""

from __future__ import annotations

import inspect
import random
from collections.abc import Iterator
from typing import Any

from ..graph.foreign import attributes
from .subject import Subject, required_arguments

SIZES: dict[str, tuple[Any, ...]] = {"neuron": (3,), "layer": (3, 2), "mlp": (3, [4, 4, 1])}
TITLES = {"neuron": "Neuron", "layer": "Layer", "mlp": "MLP"}


class Absent(Exception):
    """The student has not written this part, or has built it in a way that we cannot call."""


class Specimens:
    def __init__(self, subject: Subject, names: dict[str, Any]) -> None:
        self.subject, self.rng = subject, random.Random(0)
        self.classes = {
            k.lower(): x for k, x in names.items() if k.lower() in SIZES and isinstance(x, type)
        }

    def build(self, kind: str) -> Any:
        if kind not in self.classes:
            raise Absent
        arguments, needs = SIZES[kind], len(required_arguments(self.classes[kind]))
        if kind == "mlp" and needs == 1:
            arguments = ([arguments[0], *arguments[1]],)
        if needs > len(arguments):
            raise Absent(f"we cannot tell what else {TITLES[kind]}(...) needs")
        return self.classes[kind](*arguments)

    def outputs(self, model: Any, x: list[float]) -> list[Any]:
        engine, call = self.subject.engine, model if callable(model) else model.forward
        try:
            found = as_list(call([*map(engine, x)]))
            if not any(
                isinstance(out, engine) and isinstance(self.subject.data(out), engine)
                for out in found
            ):
                return found
        except TypeError:
            pass  # it may wrap its inputs itself, and want plain numbers
        return as_list(call(list(x)))

    def numbers(self, model: Any, x: list[float]) -> list[float]:
        return [float(self.subject.data(out)) for out in self.outputs(model, x)]

    def held(
        self, item: Any, path: str = "", above: tuple[int, ...] = ()
    ) -> Iterator[tuple[str, Any]]:
        """Each slot that holds a Value or one of the three classes, with repeats."""
        if isinstance(item, (self.subject.engine, *self.classes.values())) and path:
            yield path.lstrip("."), item
        if (
            id(item) in above
            or isinstance(item, (self.subject.engine, type))
            or inspect.isroutine(item)
            or inspect.ismodule(item)
        ):
            return
        parts = {f".{name}": x for name, x in attributes(item).items()}
        if isinstance(item, (list, tuple, dict)) or getattr(item, "dtype", None) == "object":
            pairs = item.items() if isinstance(item, dict) else enumerate(item)
            parts = {f"[{key!r}]": x for key, x in pairs}
        for step, part in parts.items():
            yield from self.held(part, path + step, (*above, id(item)))

    def weights(self, model: Any) -> dict[str, Any]:
        found = {
            id(x): (path, x)
            for path, x in reversed([*self.held(model)])
            if isinstance(x, self.subject.engine)
        }
        return dict(reversed(found.values()))

    def assign(self, weights: dict[str, Any], low: float, high: float) -> None:
        for weight in weights.values():
            self.subject.set_data(weight, self.rng.uniform(low, high))

    def parameters(self, model: Any) -> list[Any]:
        if not hasattr(model, "parameters"):
            raise Absent
        found = model.parameters() if callable(model.parameters) else model.parameters
        return [found] if found is None else list(found)


def as_list(outputs: Any) -> list[Any]:
    return list(outputs) if hasattr(outputs, "__iter__") else [outputs]
