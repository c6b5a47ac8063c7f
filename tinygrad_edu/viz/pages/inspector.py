"""Every parameter of a model with its gradient, for the stepper to open and search."""

import base64
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...engine import Value
from ...graph.names import parameter_names
from ...graph.network import name_of_activation, parameters_of
from ...graph.neurons import find_calls, places
from ...graph.rules import halves
from ..diagrams.scene import Grads, short_path
from ..style import printable

MOST_PARAMETERS = 1_000_000


def sheets_of(model: Any, grads: Grads) -> dict[str, Any]:
    """A sheet for each layer, with a row for each neuron; and for other tables of parameters."""
    if model is None or len(model.parameters()) > MOST_PARAMETERS:
        return {"sheets": [], "inputs": []}
    inputs: dict[tuple[Value, ...], int] = {}  # a layer's neurons share theirs
    uses: dict[str, list[float]] = defaultdict(list)
    for call in dict.fromkeys(find_calls(grads, model).values()):
        x = inputs.setdefault(halves(call.dot.inputs)[1], len(inputs))
        uses[call.place.path] += call.use, x, call.z.data, call.output.data, grads[call.z]
    rows: dict[tuple[str, tuple[str, ...]], list[dict[str, Any]]] = defaultdict(list)
    in_neurons: set[Value] = set()
    for neuron, path, layer, _ in places(model):
        in_neurons.update(parameters := parameters_of([neuron]))
        columns = (*(f".w{i}" for i in range(len(neuron.w))), ".b")
        more = {"uses": packed(uses[path]), "nonlin": printable(name_of_activation(neuron))}
        rows[short_path(layer), columns].append(row(path, parameters, grads) | more)
    loose: dict[str, dict[str, Value]] = defaultdict(dict)
    for p, path in parameter_names(model).items():
        if p not in in_neurons:
            start = re.sub(r"\[\d+\]$", "", path)
            loose[start][path[len(start) :]] = p
    for path, cells in loose.items():
        name = short_path(re.sub(r"(\[\d+\])+$", "", path))
        rows[name, tuple(cells)].append(row(path, list(cells.values()), grads))
    sheets = [
        {"name": name, "columns": columns, "rows": found} for (name, columns), found in rows.items()
    ]
    return {"sheets": sheets, "inputs": [packed(x.data for x in xs) for xs in inputs]}


def row(path: str, parameters: list[Value], grads: Grads) -> dict[str, Any]:
    data, slopes = packed(p.data for p in parameters), packed(grads.get(p, 0.0) for p in parameters)
    return {"name": short_path(path), "data": data, "grad": slopes, "uses": ""}


def packed(numbers: Iterable[float]) -> str:
    return base64.b64encode(array("d", numbers).tobytes()).decode()
