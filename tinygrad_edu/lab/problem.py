"""The data that the settings ask for: as it is drawn, and as the network gets it."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import datasets
from ..support.tables import Array
from ..viz.plots.fields import Field
from ..viz.style import number, printable
from .settings import (
    FEATURES,
    FOR_MANY_CLASSES,
    FOR_NUMBERS,
    FOR_TWO_CLASSES,
    MOST_ROWS,
    TOYS,
    Settings,
    in_range,
)
from .table import Table, classes_in, name_of, read_tidy

BOARD = 1.5  # clicked points lie within ± this


class Problem:
    """`labels` are -1 and +1 for two classes, 0, 1, 2, ... for more, and otherwise heights."""

    def __init__(self, settings: Settings) -> None:
        self.is_scaled = settings.data == "table"  # its columns may be in any units
        if toy := TOYS.get(settings.data):
            make = getattr(datasets, toy.function)
            points, labels = make(settings.size, settings.noise, settings.seed, **toy.options)
            is_curve = points.shape[1] == 1
            self.names = ["x", "y"] if is_curve else ["x", "y", "class"]
            self.classes = [] if is_curve else [*map(str, np.unique(labels).tolist())]
        else:
            table = (
                read_tidy(settings.table, settings.target) if self.is_scaled else clicked(settings)
            )
            points, labels, self.names = np.array(table.points), table.targets, table.names
            has_classes = not self.is_scaled or settings.target == "classes" or len({*labels}) == 2
            classes = classes_in(table) if has_classes else []
            self.classes = [*map(name_of, classes)]
            labels = np.array([*map(classes.index, labels)] if classes else labels)
            labels = 2 * labels - 1 if len(classes) == 2 else labels
        self.points: Array = points
        self.labels: Array = labels

        order = np.random.default_rng(settings.seed).permutation(len(points))
        self.held, self.train = np.split(order, [len(order) * settings.held // 100])
        self.offered = [name for name in FEATURES if points.shape[1] == 2 or "y" not in name]
        self.features = [name for name in settings.features if name in self.offered] or ["x"]
        self.point_scale = scale_of(points[self.train]) if self.is_scaled else None
        self.label_scale = (
            scale_of(labels[self.train]) if self.is_scaled and not self.classes else None
        )
        self.X, self.y = self.inputs(points), scaled(labels, self.label_scale)
        self.region = Field.around(points, labels, 1, 2)._replace(columns=tuple(self.names[:-1]))
        if settings.data == "points":
            self.region = self.region._replace(low=np.full(2, -BOARD), high=np.full(2, BOARD))

    @property
    def outputs(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    @property
    def losses(self) -> list[str]:
        return {0: FOR_NUMBERS, 2: FOR_TWO_CLASSES}.get(len(self.classes), FOR_MANY_CLASSES)

    @property
    def parts(self) -> list[Array]:
        """The rows for training and, if there are any, those held out."""
        return [rows for rows in (self.train, self.held) if len(rows)]

    def inputs(self, points: Array) -> Array:
        columns = scaled(points, self.point_scale).T
        return np.column_stack(
            [FEATURES[name].of(columns[0], columns[-1]) for name in self.features]
        )

    def heights(self, outputs: Array) -> Array:
        """A model's outputs, in the units of the labels."""
        if self.label_scale is None:
            return outputs
        mean, spread = self.label_scale
        return outputs * spread + mean  # type: ignore[no-any-return]

    def describe(self, row: int) -> str:
        label = self.labels[row].item()
        answer = self.classes[max(label, 0)] if self.classes else number(label)
        cells = zip(self.names, [*map(number, self.points[row].tolist()), answer], strict=True)
        part = "Held-out" if row in self.held else "Training"
        return f"{part} point: " + ", ".join(
            f"{printable(a)}\xa0=\xa0{printable(b)}" for a, b in cells
        )

    def marks(self, outputs: Array) -> str:
        """How well a model does, given its outputs for every row."""
        if not self.classes:
            squares = (self.heights(outputs) - self.labels) ** 2
            found = [number(float(np.sqrt(squares[rows].mean())), 3) for rows in self.parts]
            return "RMS error " + ", held out ".join(found)
        guesses = outputs.argmax(axis=1) if self.outputs > 1 else np.where(outputs > 0, 1, -1)
        shares = [(guesses == self.labels)[rows].mean() for rows in self.parts]
        # Rounded down, so that 100% means every point.
        return "Accuracy " + ", held out ".join(f"{int(100 * share + 1e-9)}%" for share in shares)


def clicked(settings: Settings) -> Table:
    entries = [entry.split(",") for entry in settings.points.split(maxsplit=MOST_ROWS)]
    if len(entries) > MOST_ROWS:
        raise ValueError(f"points: the limit is {MOST_ROWS:,}")
    if any(len(entry) != 3 or entry[2] not in ("-1", "1") for entry in entries):
        raise ValueError("points: expected x,y,class for each, with a class of -1 or 1")
    labels = [int(label) for *_, label in entries]
    if len(set(labels)) < 2:
        raise ValueError("points: each of the two classes needs at least one")
    points = [[in_range("a point", x, -BOARD, BOARD) for x in place] for *place, _ in entries]
    return Table(["x", "y", "class"], points, labels, [])


def scale_of(numbers: Array) -> tuple[Any, Any]:
    """The mean and the spread of each column. A constant one keeps its size."""
    spread = numbers.std(axis=0)
    is_constant = (np.ptp(numbers, axis=0) == 0) | (spread == 0)
    return numbers.mean(axis=0).tolist(), np.where(is_constant, 1.0, spread).tolist()


def scaled(numbers: Array, scale: tuple[Any, Any] | None) -> Array:
    return numbers if scale is None else (numbers - scale[0]) / scale[1]
