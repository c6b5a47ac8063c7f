"""Models as readable JSON, with exact weights. Loading never runs code from the file."""

from __future__ import annotations

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from .graph.names import parameter_names
from .graph.network import builtin_activation, check_untied, layers_of, parameters_of
from .nn import ACTIVATIONS, MLP, Layer, Neuron
from .support.files import PathLike, write_file

FORMAT, VERSION = "tinygrad_edu model", 1
KINDS = {"MLP": MLP, "Layer": Layer, "Neuron": Neuron}


def save(model: Any, path: PathLike) -> None:
    """Write an MLP, Layer or Neuron whole, or the parameters of any other Module."""
    if not hasattr(model, "parameters"):
        raise TypeError(f"expected save(model, path), got a {type(model).__name__} as the model")
    fields = {"format": json.dumps(FORMAT), "version": str(VERSION)}
    try:
        layers = layers_of(model) if type(model) in KINDS.values() else []
        if layers:
            check_untied(model, layers)
            stored = [[describe(neuron) for neuron in layer] for layer in layers]
            check_layers(stored)  # what could not be loaded is not saved
            lines = [block("[]", [json.dumps(neuron) for neuron in layer], 3) for layer in stored]
            fields |= {"kind": json.dumps(type(model).__name__), "layers": block("[]", lines, 2)}
        else:
            named = {name: finite(p.data, name) for p, name in parameter_names(model).items()}
            lines = [f"{json.dumps(name)}: {data!r}" for name, data in named.items()]
            fields |= {"kind": '"Module"', "parameters": block("{}", lines, 2)}
    except ValueError as error:
        raise ValueError(f"cannot save this model: {error}") from None
    write_file(path, block("{}", [f'"{key}": {text}' for key, text in fields.items()], 1) + "\n")


def load(path: PathLike, into: Any = None) -> Any:
    """The saved model. With `into`, that instance gets all of the weights or none."""
    content = Path(path).expanduser().read_bytes()
    try:
        document = parse(content)
        if document.get("kind") == "Module":
            return load_parameters(document.get("parameters"), into)
        model = build(document.get("kind"), document.get("layers"))
        return model if into is None else copy_weights(model, into)
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None


def describe(neuron: Neuron) -> dict[str, Any]:
    weights = [float(w.data) for w in neuron.w]
    return {"nonlin": builtin_activation(neuron), "b": float(neuron.b.data), "w": weights}


def block(brackets: str, lines: list[str], depth: int) -> str:
    """JSON with a line for each item, so that a neuron takes one line."""
    items = ",".join(f"\n{'  ' * depth}{line}" for line in lines)
    return f"{brackets[0]}{items}\n{'  ' * (depth - 1)}{brackets[1]}"


def parse(content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(content, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise ValueError("the file is empty") from None
        cause = "it is cut short or damaged" if FORMAT in error.doc else "it is not a saved model"
        raise ValueError(f"{cause} (invalid JSON at line {error.lineno}: {error.msg})") from None
    except (UnicodeDecodeError, RecursionError):
        raise ValueError("it is not a saved model, which is JSON text") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is JSON, but not a saved model: "format" is not "{FORMAT}"')
    version = document.get("version")
    if not isinstance(version, (int, float)) or not version >= 1:
        raise ValueError(f'"version" must be a number from 1 up, got {version!r:.40}')
    if version > VERSION:
        raise ValueError(f"its version {version} is newer than {VERSION}; upgrade tinygrad_edu")
    return document


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} appears twice")
    return mapping


def finite(number: Any, place: str) -> float:
    is_number = isinstance(number, (int, float)) and not isinstance(number, bool)
    if not is_number or not abs(number) <= math.nextafter(math.inf, 0):
        raise ValueError(f"{place} must be a finite number, got {number!r:.40}")
    return float(number)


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


def build(kind: Any, layers: Any) -> Any:
    if kind not in list(KINDS):
        raise ValueError(f'"kind" must be MLP, Layer, Neuron or Module, got {kind!r:.40}')
    check_layers(layers)
    model = MLP(len(layers[0][0]["w"]), map(len, layers), seed=0)
    for layer, stored_layer in zip(model.layers, layers, strict=True):
        for neuron, stored in zip(layer.neurons, stored_layer, strict=True):
            neuron.nonlin = stored["nonlin"]
            for p, data in zip(parameters_of([neuron]), [*stored["w"], stored["b"]], strict=True):
                p.data = float(data)
    if kind == "MLP":
        return model
    if len(layers) > 1 or (kind == "Neuron" and len(layers[0]) > 1):
        raise ValueError(f"it holds more than one {kind}")
    return model.layers[0] if kind == "Layer" else model.layers[0].neurons[0]


def copy_weights(saved: Any, into: Any) -> Any:
    def outline(model: Any) -> list[list[tuple[int, str]]]:
        return [[(len(n.w), builtin_activation(n)) for n in layer] for layer in layers_of(model)]

    if outline(saved) != outline(into) or len(saved.parameters()) != len(into.parameters()):
        raise ValueError(f"it holds {saved}, which does not match {into}")
    for source, target in zip(saved.parameters(), into.parameters(), strict=True):
        target.data = source.data
    return into


def load_parameters(stored: Any, into: Any) -> Any:
    if not isinstance(stored, dict):
        raise ValueError('"parameters" must map names to numbers')
    if into is None:
        raise ValueError("it holds only a Module's parameters; use load(path, into=instance)")
    names = parameter_names(into)
    if missing := [name for name in names.values() if name not in stored]:
        raise ValueError(f"it does not match this model: the file has no {missing[0]}")
    if extra := stored.keys() - names.values():
        raise ValueError(f"it does not match this model, which has no {min(extra)}")
    for p, data in [(p, finite(stored[name], name)) for p, name in names.items()]:
        p.data = data
    return into
