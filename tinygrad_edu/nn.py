"""Neurons, layers of neurons, and networks of layers, all made of Values."""

from __future__ import annotations

import math
import random
from collections import deque
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

from .engine import PARAMETER, Operand, Value, as_values, dot

Nonlin = bool | str | Callable[[Value], Value]
Inputs = Iterable[Operand] | Operand
Seed = int | random.Random | None

MAX_WEIGHTS = 10_000_000  # in one layer; each is a Python object

# Each activation with its gain: weights of variance gain²/fan-in keep the signal's size.
ACTIVATIONS: dict[str, tuple[Callable[[Value], Value], float]] = {
    "linear": (Value.__pos__, 1.0),
    "relu": (Value.relu, math.sqrt(2)),
    "leaky_relu": (Value.leaky_relu, math.sqrt(2)),
    "softplus": (Value.softplus, math.sqrt(2)),
    "tanh": (Value.tanh, 1.0),
    "sigmoid": (Value.sigmoid, 2.0),
}


class Module:
    """Anything with parameters. Subclass it, and keep Values and Modules in attributes."""

    def parameters(self) -> list[Value]:
        """Every leaf Value held here, in containers or in sub-modules: in order, each once."""
        found: list[Value] = []
        seen = {id(self)}

        def search(items: Iterable[Any]) -> None:
            for item in items:
                if isinstance(item, Value):
                    if not item.inputs:  # a result that was kept is not a parameter
                        found.append(item)
                elif id(item) not in seen:
                    seen.add(id(item))
                    if isinstance(item, Module) and type(item).parameters is not Module.parameters:
                        found.extend(item.parameters())
                    else:
                        search(item if type(item) is list else members(item).values())

        search(members(self).values())
        return list(dict.fromkeys(found))

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0


class Neuron(Module):
    """nonlin(dot(w, x) + b)"""

    def __init__(
        self, nin: int, nonlin: Nonlin = True, init: str = "scaled", seed: Seed = None
    ) -> None:
        check_sizes(nin, 1)
        uniform = generator(seed).uniform
        _, gain = activation(nonlin)
        if init == "scaled":
            reach = gain * math.sqrt(3 / nin)  # uniform(-r, r) has variance r²/3
            bias = uniform(-0.5, 0.5) / math.sqrt(nin)  # so that ReLU kinks start apart
        elif init == "uniform":
            reach, bias = 1.0, 0.0
        else:
            raise ValueError(f"init: expected 'scaled' or 'uniform', got {init!r}")
        self.w = [Value(uniform(-reach, reach), (), PARAMETER) for _ in range(nin)]
        self.b = Value(bias, (), PARAMETER)
        self.nonlin = nonlin

    def __call__(self, x: Inputs) -> Value:
        if type(x) is not tuple:
            x = as_inputs(x)
        if len(x) != len(self.w):
            raise ValueError(f"expected {len(self.w)} input(s), got {len(x)}")
        nonlin, _ = activation(self.nonlin)
        return nonlin(dot(self.w, x) + self.b)

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {activation_name(self.nonlin)})"


class Layer(Module):
    """Neurons that read the same inputs. It returns a list, or a bare Value for one neuron."""

    def __init__(
        self, nin: int, nout: int, nonlin: Nonlin = True, init: str = "scaled", seed: Seed = None
    ) -> None:
        check_sizes(nin, nout)
        rng = generator(seed)
        self.neurons = [Neuron(nin, nonlin, init, rng) for _ in range(nout)]

    def __call__(self, x: Inputs) -> Any:
        x = as_inputs(x)
        outputs = [neuron(x) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        first = self.neurons[0]
        return f"Layer({len(first.w)} -> {len(self.neurons)}, {activation_name(first.nonlin)})"


class MLP(Module):
    """Layers in a row: `MLP(2, [16, 16, 1])` has 2 inputs, two hidden layers and one output."""

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        nonlin: Nonlin = "relu",
        out_nonlin: Nonlin = False,
        init: str = "scaled",
        seed: Seed = None,
    ) -> None:
        sizes = [nin, *nouts] if isinstance(nouts, Iterable) else []
        if len(sizes) < 2:
            raise ValueError(f"nouts: expected layer sizes such as [16, 1], got {nouts!r}")
        activation(nonlin)  # a misspelt name is an error even with no hidden layer
        rng = generator(seed)
        nonlins = [nonlin] * (len(sizes) - 2) + [out_nonlin]
        self.layers = [Layer(sizes[i], sizes[i + 1], f, init, rng) for i, f in enumerate(nonlins)]

    def __call__(self, x: Inputs) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


def activation(nonlin: Nonlin) -> tuple[Callable[[Value], Value], float]:
    """The function that `nonlin` stands for, and its gain."""
    if type(nonlin) is str and nonlin in ACTIVATIONS:
        return ACTIVATIONS[nonlin]
    return (nonlin, 1.0) if callable(nonlin) else ACTIVATIONS[activation_name(nonlin)]


def activation_name(nonlin: Nonlin) -> str:
    if callable(nonlin):
        return getattr(nonlin, "__name__", "custom")
    if nonlin in (True, False):
        return "relu" if nonlin else "linear"
    if isinstance(nonlin, str) and nonlin in ACTIVATIONS:
        return nonlin
    names = ", ".join(map(repr, ACTIVATIONS))
    raise ValueError(f"nonlin: expected True, False, a function or one of {names}; got {nonlin!r}")


def as_inputs(x: Any, leaf: str = "") -> tuple[Value, ...]:
    """A list, an array, a generator or a bare number, as a tuple of Values."""
    items = list(x) if is_many(x) else [x]
    if items and is_many(items[0]):
        raise ValueError("expected one example, got rows of them; for many, use train.predict")
    return as_values(items, leaf)


def is_many(x: Any) -> bool:
    return hasattr(x, "__iter__") and not isinstance(x, str) and getattr(x, "ndim", 1) > 0


def members(holder: Any) -> dict[Any, Any]:
    """What a Module or a container holds, by attribute name, key or position."""
    if isinstance(holder, Module):
        return vars(holder)
    if isinstance(holder, dict):
        return holder
    if isinstance(holder, (list, tuple, deque, set, frozenset)):
        return dict(enumerate(holder))
    if getattr(holder, "dtype", None) == "object" and getattr(holder, "ndim", 0) > 0:
        return members(list(holder.ravel()))  # a NumPy array of Values
    return {}


def check_sizes(nin: int, nout: int) -> None:
    for size in nin, nout:
        if not isinstance(size, Integral) or size < 1:
            raise ValueError(f"a size must be a whole number of at least 1, got {size!r}")
    if nin * nout > MAX_WEIGHTS:
        raise ValueError(f"a layer holds at most {MAX_WEIGHTS:,} weights, got {nin:,} x {nout:,}")


def generator(seed: Any) -> Any:
    """Where weights come from. With no seed it is the global `random`, as in micrograd."""
    if seed is None:
        return random
    if hasattr(seed, "uniform"):
        return seed
    return random.Random(int(seed) if isinstance(seed, Integral) else seed)
