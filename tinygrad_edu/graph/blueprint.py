"""One of our networks as plain lists and numbers, and back. A saved model holds this."""

from typing import Any

from ..layers import Dropout, Embedding, Sequential
from ..nn import ACTIVATIONS, MLP, Layer, Neuron
from ..support.model_json import finite
from ..support.numbers import assign
from .network import builtin_activation, layers_of, parameters_of

KINDS = {kind.__name__: kind for kind in (MLP, Layer, Neuron, Sequential, Embedding, Dropout)}
DEEPEST = 20  # Sequentials inside one another


def has_blueprint(model: Any) -> bool:
    if type(model) is Sequential:
        return all(map(has_blueprint, model.layers))
    if type(model) is MLP and not all(isinstance(layer, Layer) for layer in model.layers):
        return False
    return type(model) in (Embedding, Dropout) or (
        type(model) in KINDS.values() and bool(layers_of(model))
    )


def blueprint(model: Any) -> dict[str, Any]:
    kind = {"kind": type(model).__name__}
    if isinstance(model, Sequential):
        return {**kind, "parts": [*map(blueprint, model.layers)]}
    if isinstance(model, Dropout):
        return {**kind, "p": model.p, "training": bool(model.training)}
    if isinstance(model, Embedding):
        rows = [[float(p.data) for p in row] for row in model.rows]
        check_rows(rows)  # what could not be loaded is not saved
        return {**kind, "rows": rows}
    layers = [[describe(neuron) for neuron in layer] for layer in layers_of(model)]
    check_layers(layers)
    return {**kind, "layers": layers}


def describe(neuron: Neuron) -> dict[str, Any]:
    weights = [float(w.data) for w in neuron.w]
    return {"nonlin": builtin_activation(neuron), "b": float(neuron.b.data), "w": weights}


def build(stored: Any, depth: int = 0) -> Any:
    kind = stored.get("kind") if isinstance(stored, dict) else stored
    if not isinstance(stored, dict) or kind not in list(KINDS):
        raise ValueError(f'"kind" must be {", ".join(KINDS)} or Module, got {kind!r:.40}')
    if kind == "Sequential":
        if not isinstance(parts := stored.get("parts"), list) or depth > DEEPEST:
            raise ValueError(f'"parts" must be a list of models, at most {DEEPEST} deep')
        return Sequential(*(build(part, depth + 1) for part in parts))
    if kind == "Dropout":
        return Dropout(finite(stored.get("p"), '"p"')).train(stored.get("training") is not False)
    if kind == "Embedding":
        check_rows(rows := stored.get("rows", []))
        embedding = Embedding(len(rows), len(rows[0]), seed=0)
        for row, numbers in zip(embedding.rows, rows, strict=True):
            assign(row, numbers)
        return embedding
    return build_layers(kind, stored.get("layers"))


def build_layers(kind: Any, layers: Any) -> Any:
    check_layers(layers)
    model = MLP(len(layers[0][0]["w"]), map(len, layers), seed=0)
    for layer, stored_layer in zip(model.layers, layers, strict=True):
        for neuron, stored in zip(layer.neurons, stored_layer, strict=True):
            neuron.nonlin = stored["nonlin"]
            assign(parameters_of([neuron]), [*stored["w"], stored["b"]])
    if kind == "MLP":
        return model
    if len(layers) > 1 or (kind == "Neuron" and len(layers[0]) > 1):
        raise ValueError(f"it holds more than one {kind}")
    return model.layers[0] if kind == "Layer" else model.layers[0].neurons[0]


def check_rows(rows: Any) -> None:
    if not rows or not isinstance(rows, list):
        raise ValueError('"rows" must be a list with at least one row')
    for index, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(rows[0]):
            raise ValueError(f"row {index} of the embedding must be a list as long as row 0")
        for number in row:
            finite(number, f"each number in row {index} of the embedding")


def check_layers(layers: Any) -> None:
    """Sizes come from the numbers that are there, so a small file cannot ask for much memory."""
    if not layers or not isinstance(layers, list):
        raise ValueError('"layers" must be a list with at least one layer')
    inputs = None
    for depth, layer in enumerate(layers):
        if not layer or not isinstance(layer, list):
            raise ValueError(f"layer {depth} must be a list with at least one neuron")
        for index, neuron in enumerate(layer):
            place = f"layer {depth}, neuron {index}"
            if not isinstance(neuron, dict) or not isinstance(weights := neuron.get("w"), list):
                raise ValueError(f'{place} must have "nonlin", "b" and a list "w"')
            if neuron.get("nonlin") not in list(ACTIVATIONS):
                raise ValueError(
                    f"{place} has the unknown activation {neuron.get('nonlin')!r:.40}; "
                    f"there are {', '.join(ACTIVATIONS)}"
                )
            inputs = inputs or len(weights) or 1
            if len(weights) != inputs:
                raise ValueError(f"{place} has {len(weights)} weight(s), expected {inputs}")
            finite(neuron.get("b"), f"the bias of {place}")
            for weight in weights:
                finite(weight, f"each weight of {place}")
        inputs = len(layer)
