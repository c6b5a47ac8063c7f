"""Reading a network as a plain stack of layers, in order to draw, save or export it."""

from typing import Any

from ..engine import Value
from ..layers import Dropout, Embedding, Sequential
from ..nn import ACTIVATIONS, MLP, Layer, Neuron, activation
from ..support.checks import activation_name

Stage = list[Neuron] | Embedding | Dropout


def stages_of(model: Any) -> list[Stage]:
    """What the input passes through; nothing for a Module that is wired in its own way."""
    if acts_as(model, MLP) or acts_as(model, Sequential):
        parts = [*map(stages_of, model.layers)]
        return [stage for part in parts for stage in part] if all(parts) else []
    if acts_as(model, Embedding) or acts_as(model, Dropout):
        return [model]
    neurons = list(model.neurons) if acts_as(model, Layer) else [model]
    return [neurons] if all(acts_as(neuron, Neuron) for neuron in neurons) else []


def layers_of(model: Any) -> list[list[Neuron]]:
    """The neurons, layer by layer, if they and dropout are all that there is."""
    stages = [stage for stage in stages_of(model) if not isinstance(stage, Dropout)]
    layers = [stage for stage in stages if isinstance(stage, list)]
    return layers if len(layers) == len(stages) else []


def acts_as(item: Any, kind: type) -> bool:
    return isinstance(item, kind) and type(item).__call__ is kind.__call__


def parameters_of(neurons: list[Neuron]) -> list[Value]:
    return [p for neuron in neurons for p in (*neuron.w, neuron.b)]


def builtin_activation(neuron: Neuron) -> str:
    function = activation(neuron.nonlin)
    for name, builtin in ACTIVATIONS.items():
        if function is builtin:
            return name
    raise ValueError(
        f"the custom activation {getattr(function, '__name__', function)!r} is code, and only "
        f"these can be carried over: {', '.join(ACTIVATIONS)}"
    )


def name_of_activation(neuron: Neuron) -> str:
    return activation_name(neuron.nonlin, ACTIVATIONS)


def weights_of(model: Any) -> list[Value]:
    """Stage by stage, whatever its `parameters()` says. A shared weight comes more than once."""
    weights: list[Value] = []
    for stage in stages_of(model):
        if isinstance(stage, list):
            weights += parameters_of(stage)
        elif isinstance(stage, Embedding):
            weights += [p for row in stage.rows for p in row]
    return weights


def check_untied(model: Any) -> None:
    slots = weights_of(model)
    if len(set(slots)) < len(slots):
        raise ValueError(
            "the network shares a weight between neurons, which cannot be carried over"
        )
    if not set(slots).issuperset(model.parameters()):
        raise ValueError("the network holds parameters outside its neurons")
