"""A right Neuron, Layer or parameters() in the place of a student's faulty one."""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...engine import Value
from ...ops import dot
from .catalogue import by_differences
from .engine_adapter import EngineAdapter, replacing
from .network_adapter import Design, Network, accepts, as_list, weights_in
from .right_ops import Cuts, RightOp

Methods = dict[str, Callable[..., Any]]


class WrongLength(ValueError):
    """A right part was given too many inputs, or too few."""


class RightParts:
    """`reference` is the instructor's Neuron, whose activation is then the right one."""

    def __init__(self, cuts: Cuts, reference: tuple[EngineAdapter, Design] | None) -> None:
        self.cuts, self.adapter, self.reference = cuts, cuts.adapter, reference
        self.rng = random.Random(0)

    def activation(self, *args: Any, **options: Any) -> Callable[[Value], Value]:
        if self.reference:
            adapter, design = self.reference
            if not accepts(design.cls, (1, *args), **options):
                args, options = (), {}
            built = design._replace(cls=lambda nin: design.cls(nin, *args, **options))
            neuron = Network(adapter, built, [1, 1])

            def height(z: float) -> float:
                for weight in neuron.weights.values():
                    adapter.set_data(weight, z)
                return neuron.numbers([float(len(neuron.weights) == 1)])[0]

            return by_differences("the activation", height)
        is_linear = any(x is False or x == "linear" for x in (*args, *options.values()))
        return Value.__pos__ if is_linear else Value.tanh

    def neuron(self, fault: str) -> Methods:
        def initialize(neuron: Any, nin: int, *args: Any, **options: Any) -> None:
            neuron.w = [self.adapter.new(self.rng.uniform(-1, 1)) for _ in range(nin)]
            neuron.b = self.adapter.new(self.rng.uniform(-1, 1))
            activation = self.activation(*args, **options)

            def compute(b: Value, *rest: Any) -> Value:
                return activation(dot(rest[:nin], rest[nin:]) + b)

            neuron.compute = self.cuts.in_place_of(RightOp("neuron", compute, fault))
            self.adapter.replaced.add(fault)

        def call(neuron: Any, x: Any, *args: Any, **options: Any) -> Any:
            if len(x := as_list(x)) != len(neuron.w):
                raise WrongLength(f"a neuron with {len(neuron.w)} inputs was given {len(x)}")
            return neuron.compute(neuron.b, *neuron.w, *x)

        return {"__init__": initialize, "__call__": call, "forward": call, **self.listing(fault)}

    def layer(self, fault: str, unwraps: bool) -> Methods:
        """`unwraps` says whether a single output comes bare, or in a list."""
        neuron_class = type("Neuron", (), self.neuron(fault))

        def initialize(layer: Any, nin: int, nout: int, *args: Any, **options: Any) -> None:
            layer.neurons = [neuron_class(nin, *args, **options) for _ in range(nout)]

        def call(layer: Any, x: Any, *args: Any, **options: Any) -> Any:
            outputs = [neuron(x) for neuron in layer.neurons]
            return outputs[0] if unwraps and len(outputs) == 1 else outputs

        return {"__init__": initialize, "__call__": call, "forward": call, **self.listing(fault)}

    def listing(self, fault: str) -> Methods:
        def parameters(model: Any) -> list[Any]:
            self.adapter.replaced.add(fault)
            return list(weights_in(self.adapter, model).values())

        return {"parameters": parameters}


@contextmanager
def with_methods(patches: list[tuple[Any, Methods]]) -> Iterator[None]:
    with ExitStack() as stack:
        for cls, methods in patches:
            for name, method in methods.items():
                stack.enter_context(replacing(cls, name, method))
        yield
