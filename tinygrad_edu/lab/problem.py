"""The data that the settings ask for: as it is drawn, and as the network gets it."""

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


class LabData:
    """`labels` are -1 and +1 for two classes, 0, 1, 2, ... for more, and otherwise heights."""

    def __init__(self, settings: Settings) -> None:
        self.names, self.classes, points, labels = data_for(settings)
        self.points, self.labels = points, labels
        order = np.random.default_rng(settings.seed).permutation(len(points))
        self.held, self.train = np.split(order, [len(order) * settings.held // 100])
        self.offered = [name for name in FEATURES if points.shape[1] == 2 or "y" not in name]
        self.features = [name for name in settings.features if name in self.offered] or ["x"]

        self.point_scale = self.label_scale = None
        if settings.data == "table":  # its columns may be in any units
            self.point_scale = scale_of(points[self.train])
            self.label_scale = None if self.classes else scale_of(labels[self.train])
        self.X, self.y = self.inputs(points), scaled(labels, self.label_scale)

        drawn = np.maximum(labels, 0) if self.classes else labels  # a class goes by its number
        self.region = Field.around(points, drawn, 1, 2)._replace(columns=tuple(self.names[:-1]))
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

    def scores(self, outputs: Array) -> Array:
        """A model's outputs as a score for each class, or as heights in the labels' own units."""
        if len(self.classes) == 2:
            return np.column_stack([-outputs, outputs])
        mean, spread = self.label_scale or (0.0, 1.0)
        return np.asarray(outputs * spread + mean)

    def describe(self, row: int) -> str:
        label = self.region.y[row].item()
        answer = self.classes[int(label)] if self.classes else number(label)
        cells = zip(self.names, [*map(number, self.points[row].tolist()), answer], strict=True)
        facts = ", ".join(f"{printable(name)}\xa0=\xa0{printable(cell)}" for name, cell in cells)
        return f"{'Held-out' if row in self.held else 'Training'} point: {facts}"

    def marks(self, scores: Array) -> str:
        """How well a model does, given its scores for every row."""
        if not self.classes:
            squares = (scores - self.labels) ** 2
            found = [number(float(np.sqrt(squares[rows].mean())), 3) for rows in self.parts]
            return "RMS error " + ", held out ".join(found)
        is_right = scores.argmax(axis=1) == self.region.y
        # Rounded down, so that 100% means every point.
        found = [f"{100 * is_right[rows].sum() // len(rows)}%" for rows in self.parts]
        return "Accuracy " + ", held out ".join(found)


def data_for(settings: Settings) -> tuple[list[str], list[str], Array, Array]:
    """The names of the columns and of any classes, then the points and their labels."""
    if toy := TOYS.get(settings.data):
        make = getattr(datasets, toy.function)
        points, labels = make(settings.size, settings.noise, settings.seed, **toy.options)
        if points.shape[1] == 1:
            return ["x", "y"], [], points, labels
        return ["x", "y", "class"], [*map(str, np.unique(labels).tolist())], points, labels
    is_table = settings.data == "table"
    table = read_tidy(settings.table, settings.target) if is_table else clicked(settings)
    points, classes = np.array(table.points), classes_in(table)
    if settings.target == "numbers" and len(classes) > 2:
        return table.names, [], points, np.array(table.targets)
    labels = np.array([*map(classes.index, table.targets)])
    labels = 2 * labels - 1 if len(classes) == 2 else labels
    return table.names, [*map(name_of, classes)], points, labels


def clicked(settings: Settings) -> Table:
    entries = [entry.split(",") for entry in settings.points.split(maxsplit=MOST_ROWS)]
    if len(entries) > MOST_ROWS:
        raise ValueError(f"points: the limit is {MOST_ROWS:,}")
    if any(len(entry) != 3 or entry[2] not in ("-1", "1") for entry in entries):
        raise ValueError("points: expected x,y,class for each, with a class of -1 or 1")
    labels = [int(label) for *_, label in entries]
    points = [[in_range("a point", x, -BOARD, BOARD) for x in place] for *place, _ in entries]
    return Table(["x", "y", "class"], points, labels)


def scale_of(numbers: Array) -> tuple[Any, Any]:
    """The mean and the spread of each column. A constant one keeps its size."""
    spread = numbers.std(axis=0)
    is_constant = (np.ptp(numbers, axis=0) == 0) | (spread == 0)
    return numbers.mean(axis=0).tolist(), np.where(is_constant, 1.0, spread).tolist()


def scaled(numbers: Array, scale: tuple[Any, Any] | None) -> Array:
    return numbers if scale is None else (numbers - scale[0]) / scale[1]
