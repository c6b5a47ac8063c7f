"""The pictures in a replay, as bytes. Their sizes bound the page's, however large the data."""

from __future__ import annotations

import base64
from functools import partial
from typing import Any

import numpy as np

from ...graph.network import layers_of
from ...nn import Neuron
from ...support.columns import positions
from ...support.tables import Array
from ...train import predict
from ...vectorize.purity import examine, pure
from ..graphs.network import MOST_NEURONS
from ..plots.fields import Field, centred, scores, votes
from ..style import SERIES, number, printable

DATA_POINTS = 1000
PLANE, LINE, MAP = 72, 160, 24  # samples along each axis
SECONDS = 0.04  # that a model on the scalar engine gets for one picture
HEADROOM = 1.3  # above and below the data, for a curve


class Camera:
    def __init__(self, model: Any, region: Field, held_out: Field | None) -> None:
        self.model, self.region, self.held_out = model, region, held_out
        self.is_plane = region.X.shape[1] == 2
        self.probe = scores(model, region.grid(1, model))
        self.classes = region.classes(model, self.probe)
        if self.classes and len(self.classes[0]) > len(SERIES):
            raise ValueError(f"a replay shows at most {len(SERIES)} classes")
        is_curve = not self.is_plane and self.probe.ndim == 1
        self.kind = "curve" if is_curve else "classes" if self.classes else "heights"

    def scenery(self) -> dict[str, Any]:
        """What is the same in every frame."""
        region = self.region
        low, high = float(region.y.min()), float(region.y.max())
        ranges = np.column_stack([region.low, region.high]).tolist()
        if self.kind == "curve":
            middle, reach = (low + high) / 2, HEADROOM * ((high - low) / 2 or 1)
            ranges.append([middle - reach, middle + reach])
        elif not self.is_plane:
            ranges.append([-0.5, self.probe.shape[1] - 0.5])
        return {
            "kind": self.kind,
            "isPlane": self.is_plane,
            "classes": [*map(printable, self.classes[0])] if self.classes else [],
            "heights": [number(low, 3), number(high, 3)],
            "ranges": ranges,
            "axes": [*map(printable, region.axis_names), "y" if self.kind == "curve" else "class"][
                :2
            ],
            "points": [self.points(data) for data in (region, self.held_out) if data],
        }

    def points(self, data: Field) -> list[list[float]]:
        """Each as (across, up, class or height), in the data's own units."""
        order = positions(data.columns, self.region.columns, "validation X")
        X = data.X[:, order] if order else data.X
        if self.kind == "classes" and self.probe.ndim > 1:
            shade = data.y
        else:
            shade = centred(data.y, self.region.y).clip(-1, 1)
            shade = shade > 0 if self.kind == "classes" else shade
        table = np.column_stack([X, shade] if self.is_plane else [X, data.y, shade])
        kept = table[np.random.default_rng(0).permutation(len(table))[:DATA_POINTS]]
        return [[float(f"{x:.9g}") for x in point] for point in kept.tolist()]

    def frame(self) -> dict[str, Any]:
        model, region = self.model, self.region
        with np.errstate(all="ignore"):
            try:
                found = region.sample(model, PLANE if self.is_plane else LINE, SECONDS)
                layers = layers_of(model)
                return {"output": self.output(found), **(self.insides(layers) if layers else {})}
            except OverflowError:
                return {}

    def output(self, found: Array) -> Any:
        if self.kind == "curve":  # it may leave the chart, and must not be drawn along its edge
            low, high = float(self.region.y.min()), float(self.region.y.max())
            far = 100 * (high - low or 1)
            return [float(f"{x:.7g}") for x in found.clip(low - far, high + far).tolist()]
        if self.kind == "heights":
            return signed(centred(found, self.region.y))
        side, clarity = votes(self.model, self.region, found)
        return encoded(side * 25 + clarity * 24)  # a byte holds the side and its clarity

    def insides(self, layers: list[list[Neuron]]) -> dict[str, Any]:
        """What each shown neuron responds to, and the weights between them."""

        def responses(x: Any) -> list[Any]:
            x = x if isinstance(x, list) else [x]
            shown = [*x]
            for layer in layers:
                x = [neuron(x) for neuron in layer]
                shown += x[:MOST_NEURONS]
            return shown

        function = responses if examine(self.model).reason else pure(responses)
        maps = self.region.sample(self.model, MAP, SECONDS, partial(predict, function)).T
        shown = [w for layer in layers for n in layer[:MOST_NEURONS] for w in n.w[:MOST_NEURONS]]
        scale = np.maximum(np.abs(maps).max(axis=1, keepdims=True), 1e-300)
        return {
            "maps": signed(maps / scale),
            "spans": [f"{row.min():.3g} to {row.max():.3g}" for row in maps],
            "weights": signed(np.tanh(np.array([w.data for w in shown]) / 2)),
        }


def signed(numbers: Array) -> str:
    """Numbers from -1 to 1, a byte each."""
    return encoded(127 + 127 * np.clip(np.nan_to_num(numbers), -1, 1))


def encoded(numbers: Array) -> str:
    return base64.b64encode(np.nan_to_num(numbers).round().astype(np.uint8).tobytes()).decode()
