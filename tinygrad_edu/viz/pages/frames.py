"""Pictures of training, as bytes for a page. Their size is bounded, however large the data."""

import base64
import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ...engine import Value
from ...nn import Neuron
from ...support.columns import positions
from ...support.tables import Array, data_in
from ..diagrams.network import MOST_NEURONS
from ..plots.fields import Field, centred, votes
from ..style import BLUE, SERIES, number, printable
from .boundary import boundary_segments

DATA_POINTS = 1000
PLANE, LINE, MAP = 72, 160, 24  # samples along each axis
CURVE_BUCKETS = 200
HEADROOM = 1.3  # above and below the data, for a curve
ON_DARK = {BLUE: "#3d9fe0", "#56b4e9": "#b5e0f7", "#555555": "#aaaaaa", "#882255": "#b8477f"}
FOR_CANVAS = {  # what the scripts that draw need
    "colours": SERIES,
    "darkColours": [ON_DARK.get(colour, colour) for colour in SERIES],
    "mostNeurons": MOST_NEURONS,
}

Curve = list[tuple[int, float]]


class Camera:
    """It shows a model's scores over a region. `probe` has the scores for any one point."""

    def __init__(self, model: Any, region: Field, probe: Array) -> None:
        self.model, self.region, self.probe = model, region, probe
        self.is_plane = region.X.shape[1] == 2
        self.steps = PLANE if self.is_plane else LINE
        self.classes = region.classes(model, self.probe)
        if self.classes and len(self.classes[0]) > len(SERIES):
            raise ValueError(f"a replay shows at most {len(SERIES)} classes")
        is_curve = not self.is_plane and self.probe.ndim == 1
        self.kind = "curve" if is_curve else "classes" if self.classes else "heights"

    def scenery(
        self, *data: Field | None, target: str = "y", classes: Sequence[str] = ()
    ) -> dict[str, Any]:
        """What is the same in every frame. `data` is for training, and then held out."""
        region = self.region
        low, high = float(region.y.min()), float(region.y.max())
        ranges = np.column_stack([region.low, region.high]).tolist()
        if self.kind == "curve":
            heights = np.concatenate([region.y, *(part.y for part in data if part)])
            middle = float(heights.min() + heights.max()) / 2
            reach = HEADROOM * (float(np.ptp(heights)) / 2 or 1)
            ranges.append([middle - reach, middle + reach])
        elif not self.is_plane:
            ranges.append([-0.5, self.probe.shape[1] - 0.5])
        axes = [*region.axis_names, target if self.kind == "curve" else "class"][:2]
        return {
            "kind": self.kind,
            "isPlane": self.is_plane,
            "classes": [*map(printable, classes or self.classes[0])] if self.classes else [],
            "target": printable(target),
            "heights": [number(low, 3), number(high, 3)],
            "ranges": ranges,
            "axes": [*map(printable, axes)],
            "points": [self.points(part) for part in data if part],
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
        kept = table[shown_rows(len(table))]
        return [[float(f"{x:.9g}") for x in point] for point in kept.tolist()]

    def view(self, found: Array) -> dict[str, Any]:
        """The `output` for scores on the region's grid and, between classes, the `boundary`."""
        if self.kind != "classes" or not self.is_plane:
            return {"output": self.output(found)}
        scores = found
        if found.ndim == 1:
            heights = found if hasattr(self.model, "classes_") else centred(found, self.region.y)
            scores = np.column_stack([-heights, heights])
        places = (boundary_segments(scores) * 65535).round().astype("<u2")
        return {
            "output": self.output(found),
            "boundary": base64.b64encode(places.tobytes()).decode(),
        }

    def output(self, found: Array) -> Any:
        """The picture for scores on the region's grid."""
        if self.kind == "curve":  # it may leave the chart, and must not be drawn along its edge
            low, high = float(self.region.y.min()), float(self.region.y.max())
            far = 100 * (high - low or 1)
            return [float(f"{x:.7g}") for x in found.clip(low - far, high + far).tolist()]
        if self.kind == "heights":
            return signed(centred(found, self.region.y))
        side, clarity = votes(self.model, self.region, found)
        return encoded(side * 25 + clarity * 24)  # a byte holds the side and its clarity


def shown_rows(count: int) -> Array:
    return np.random.default_rng(0).permutation(count)[:DATA_POINTS]


def responses(layers: list[list[Neuron]], x: Any) -> list[list[Any]]:
    """The inputs, and then each layer's outputs."""
    columns = [x if isinstance(x, list) else [x]]
    for layer in layers:
        columns.append([neuron(columns[-1]) for neuron in layer])
    return columns


def shown(columns: list[list[Any]]) -> list[Any]:
    return [item for column in columns for item in column[:MOST_NEURONS]]


def shown_weights(layers: list[list[Neuron]]) -> list[Value]:
    return shown([neuron.w for neuron in shown(layers)])


def insides(layers: list[list[Neuron]], found: Array) -> dict[str, Any]:
    """The picture of a network, given its shown `responses` on the region's grid."""
    maps = found.T
    lows, highs = maps.min(axis=1), maps.max(axis=1)
    return {
        "maps": signed(maps / np.maximum(np.maximum(-lows, highs), 1e-300)[:, None]),
        "spans": [f"{low:.3g} to {high:.3g}" for low, high in zip(lows, highs, strict=True)],
        "weights": signed(np.tanh(data_in(shown_weights(layers)) / 2)),
    }


def thinned(points: Iterable[tuple[int, float]]) -> Curve:
    """Each stretch of epochs keeps its lowest and its highest loss, so no spike is lost."""
    curve = [point for point in points if math.isfinite(point[1])]
    kept = {*curve[:1], *curve[-1:]}
    for _, stretch in groupby(curve, lambda point: point[0] * CURVE_BUCKETS // (curve[-1][0] + 1)):
        by_loss = sorted(stretch, key=lambda point: point[1])
        kept |= {by_loss[0], by_loss[-1]}
    return sorted(kept)


def blow_up(first: float, later: Sequence[float], guess: float) -> str:
    """A warning, if the loss rose far above where it began, and above the loss of guessing."""
    highest = max(later, key=lambda loss: (math.isnan(loss), loss))
    is_high = highest > max(10 * abs(first), guess)
    return f"It blew up: the loss rose from {first:.2g} to {highest:.2g}." if is_high else ""


def signed(numbers: Array) -> str:
    """Numbers from -1 to 1, a byte each."""
    return encoded(127 + 127 * np.clip(numbers, -1, 1), unknown=127)


def encoded(numbers: Array, unknown: int = 0) -> str:
    known = np.where(np.isnan(numbers), unknown, numbers)
    return base64.b64encode(known.round().astype(np.uint8).tobytes()).decode()
