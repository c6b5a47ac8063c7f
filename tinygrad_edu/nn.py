"""Neurons, layers of neurons, and networks of layers, all made of Values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from .engine import Operand, Value, leaf
from .ops import as_values, dot
from .support.checks import activation_name, check_init, check_length, check_sizes, layer_sizes
from .support.columns import ReadsRowsByName
from .support.modes import Modes
from .support.numbers import one_example
from .support.parameters import find_parameters
from .support.rng import Seed, generator

Inputs = Iterable[Operand] | Operand
Nonlin = bool | str | Callable[[Value], Value]  # True is "relu", and False is "linear"
Init = str | float | Callable[[int], float]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "linear": Value.__pos__,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "softplus": Value.softplus,
    "tanh": Value.tanh,
    "sigmoid": Value.sigmoid,
}
# Weights of variance gain²/nin keep the signal's size from one layer to the next.
GAINS = {"relu": math.sqrt(2), "leaky_relu": math.sqrt(2), "softplus": math.sqrt(2), "sigmoid": 2}


class Module(Modes, ReadsRowsByName):
    """Anything with parameters. Subclass it, and keep Values and Modules in attributes."""

    def parameters(self) -> list[Value]:
        """The Values held here, in lists or in sub-modules: in order, each once."""
        return find_parameters(self, Module.parameters)

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0


class Neuron(Module):
    def __init__(self, nin: int, nonlin: Nonlin = True, init: Init = "scaled", seed: Seed = None):
        check_sizes(nin, 1)
        weights, bias = first_weights(nin, nonlin, init, generator(seed))
        self.w = [leaf(weight, "parameter") for weight in weights]
        self.b = leaf(bias, "parameter")
        self.nonlin = nonlin

    def __call__(self, x: Inputs) -> Value:
        x = as_values(one_example(x, self), "input")
        check_length(x, len(self.w))
        nonlin = activation(self.nonlin)
        return nonlin(dot(self.w, x) + self.b)

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {activation_name(self.nonlin, ACTIVATIONS)})"


class Layer(Module):
    """Neurons that read the same inputs. It returns a list, or a bare Value for one neuron."""

    def __init__(
        self, nin: int, nout: int, nonlin: Nonlin = True, init: Init = "scaled", seed: Seed = None
    ):
        check_sizes(nin, nout)
        rng = generator(seed)
        self.neurons = [Neuron(nin, nonlin, init, rng) for _ in range(nout)]

    def __call__(self, x: Inputs) -> Any:
        x = as_values(one_example(x, self), "input")
        outputs = [neuron(x) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        nonlin = activation_name(self.neurons[0].nonlin, ACTIVATIONS)
        return f"Layer({len(self.neurons[0].w)} -> {len(self.neurons)}, {nonlin})"


class MLP(Module):
    """Layers in a row: `MLP(2, [16, 16, 1])` has 2 inputs, two hidden layers and one output."""

    def __init__(
        self, nin: int, nouts: Iterable[int], nonlin: Nonlin = "relu", out_nonlin: Nonlin = False,
        init: Init = "scaled", seed: Seed = None,
    ):  # fmt: skip
        sizes, rng = layer_sizes(nin, nouts), generator(seed)
        for given in nonlin, out_nonlin:
            activation(given)  # a misspelt name is an error at once, even with no hidden layer
        nonlins = [nonlin] * (len(sizes) - 2) + [out_nonlin]
        self.layers = [Layer(sizes[i], sizes[i + 1], f, init, rng) for i, f in enumerate(nonlins)]

    def __call__(self, x: Inputs) -> Any:
        x = one_example(x, self)
        for layer in self.layers:
            x = layer(x)
        return x

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


def activation(nonlin: Nonlin) -> Callable[[Value], Value]:
    return nonlin if callable(nonlin) else ACTIVATIONS[activation_name(nonlin, ACTIVATIONS)]


def first_weights(nin: int, nonlin: Nonlin, init: Init, rng: Any) -> tuple[list[float], float]:
    """A new neuron's weights and bias."""
    check_init(init)
    gain = 1 if callable(nonlin) else GAINS.get(activation_name(nonlin, ACTIVATIONS), 1)
    if callable(init):
        return [init(nin) for _ in range(nin)], 0.0
    if init == "scaled":
        reach = gain * math.sqrt(3 / nin)  # uniform(-r, r) has variance r²/3
        bias = rng.uniform(-0.5, 0.5) / math.sqrt(nin)  # so that ReLU kinks start apart
    else:
        reach, bias = 1.0 if init == "uniform" else float(init), 0.0
    return [rng.uniform(-reach, reach) for _ in range(nin)], bias
