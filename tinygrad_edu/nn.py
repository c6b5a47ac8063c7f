"""Neurons, layers of neurons, and networks of layers, all made of Values."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from .engine import Operand, Value, leaf
from .ops import dot
from .support.checks import activation_name, check_init, check_sizes, layer_sizes
from .support.columns import ReadsRowsByName
from .support.modes import Modes
from .support.numbers import as_inputs, one_example
from .support.parameters import HOLD_NOTHING, attributes_of, checked_parameters, look_inside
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
    """Anything with parameters. Subclass it, keep Values in attributes, and write `__call__`.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.height = Value(2.0), Value(1.0)
    ...     def __call__(self, x):
    ...         return self.slope * x + self.height
    >>> len(Line().parameters())
    2
    """

    def parameters(self) -> list[Value]:
        """The Values in its attributes, and in the lists, dicts and Modules there, each once."""
        found: list[Value] = []
        seen = {id(self)}  # a part may be held twice, or hold its owner
        others: list[Any] = []

        def collect(items: Iterable[Any]) -> None:
            for item in items:
                if isinstance(item, Value):
                    found.append(item)
                elif type(item) not in HOLD_NOTHING and id(item) not in seen:
                    seen.add(id(item))
                    if isinstance(item, (list, tuple)) and set(map(type, item)) == {Value}:
                        found.extend(item)  # a row of weights, all at once
                    elif isinstance(item, (list, tuple)):
                        collect(item)
                    elif isinstance(item, dict):
                        collect(item.values())
                    elif isinstance(item, Module) and type(item).parameters is Module.parameters:
                        collect(attributes_of(item))
                    else:  # an array, or something with a parameters() of its own
                        collect(look_inside(item, others))

        collect(attributes_of(self))
        # An output that the Module has kept is no parameter, and a hidden weight is an error.
        return checked_parameters(self, found, others, seen)

    def zero_grad(self) -> None:
        """Set each parameter's `grad` to 0. `backward` adds to it, so do this before each step."""
        for parameter in self.parameters():
            parameter.grad = 0.0


class Neuron(Module):
    """nonlin(w·x + b), for `nin` inputs x.

    nonlin  True for ReLU, False for none, a name such as "tanh", or a function of a Value
    init    "scaled" by the number of inputs, "uniform" in ±1, a number r for ±r, or a function
    seed    for the weights; with none, they come from the global `random`
    """

    def __init__(self, nin: int, nonlin: Nonlin = True, init: Init = "scaled", seed: Seed = None):
        check_sizes(nin, 1)
        weights, bias = first_weights(nin, nonlin, init, generator(seed))
        self.w = [leaf(weight, "parameter") for weight in weights]
        self.b = leaf(bias, "parameter")
        self.nonlin = nonlin

    def __call__(self, x: Inputs) -> Value:
        x = as_inputs(x, Value, self, len(self.w))
        z = dot(self.w, x) + self.b
        return activation(self.nonlin)(z)

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {activation_name(self.nonlin, ACTIVATIONS)})"


class Layer(Module):
    """nonlin(W·x + b): `nout` Neurons that read the same `nin` inputs. Options are as in Neuron.

    It returns a list, or a bare Value if it has one neuron.
    """

    def __init__(
        self, nin: int, nout: int, nonlin: Nonlin = True, init: Init = "scaled", seed: Seed = None
    ):
        check_sizes(nin, nout)
        rng = generator(seed)
        self.neurons = [Neuron(nin, nonlin, init, rng) for _ in range(nout)]

    def __call__(self, x: Inputs) -> Any:
        x = as_inputs(x, Value, self)
        outputs = [neuron(x) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        nonlin = activation_name(self.neurons[0].nonlin, ACTIVATIONS)
        return f"Layer({len(self.neurons[0].w)} -> {len(self.neurons)}, {nonlin})"


class MLP(Module):
    """Layers in a row, each computing h ← nonlin(W·h + b) from the one before.

    `MLP(2, [16, 16, 1])` has 2 inputs, two hidden layers and one output. The last layer has
    `out_nonlin` in place of `nonlin`. The other options are as in Neuron.
    """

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
    """The function that a `nonlin` stands for."""
    if callable(nonlin):
        return nonlin
    if isinstance(nonlin, bool):
        nonlin = "relu" if nonlin else "linear"
    if not isinstance(nonlin, str) or nonlin not in ACTIVATIONS:
        nonlin = activation_name(nonlin, ACTIVATIONS)  # it says what was expected
    return ACTIVATIONS[nonlin]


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
