"""Reading a network as a plain stack of layers, in order to draw, save or export it."""

from __future__ import annotations

from typing import Any

from ..engine import Value
from ..nn import ACTIVATIONS, MLP, Layer, Neuron, activation


def layers_of(model: Any) -> list[list[Neuron]]:
    """The neurons, layer by layer; nothing for a Module that is wired in its own way."""
    if acts_as(model, MLP) and all(acts_as(layer, Layer) for layer in model.layers):
        layers = [layer.neurons for layer in model.layers]
    else:
        layers = [model.neurons if acts_as(model, Layer) else [model]]
    return layers if all(acts_as(n, Neuron) for layer in layers for n in layer) else []


def acts_as(item: Any, kind: type) -> bool:
    return isinstance(item, kind) and type(item).__call__ is kind.__call__


def parameters_of(neurons: list[Neuron]) -> list[Value]:
    return [p for neuron in neurons for p in (*neuron.w, neuron.b)]


def builtin_activation(neuron: Neuron) -> str:
    function, _ = activation(neuron.nonlin)
    for name, (builtin, _) in ACTIVATIONS.items():
        if function is builtin:
            return name
    raise ValueError(
        f"the custom activation {getattr(function, '__name__', function)!r} is code, and only "
        f"these can be carried over: {', '.join(ACTIVATIONS)}"
    )


def check_untied(model: Any, layers: list[list[Neuron]]) -> None:
    slots = [p for layer in layers for p in parameters_of(layer)]
    if len(set(slots)) < len(slots):
        raise ValueError(
            "the network shares a weight between neurons, which cannot be carried over"
        )
    if not set(slots).issuperset(model.parameters()):
        raise ValueError("the network holds parameters outside its neurons")
