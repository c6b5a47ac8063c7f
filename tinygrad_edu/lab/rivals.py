"""AdaBoost or a kernel method, on the rows and the inputs that the network gets."""

import copy
import math
from functools import cached_property
from typing import Any

import numpy as np

from ..baselines import AdaBoost, KernelRidge
from ..viz.pages.frames import shown_rows
from ..viz.style import number
from .pictures import Pictures
from .settings import FEATURES, MOST_ROUNDS, Settings

KERNEL_ROWS, RIDGE = 500, 0.1


class Rivals:
    def __init__(self, pictures: Pictures) -> None:
        self.pictures, self.problem = pictures, pictures.run.problem
        self.X, self.y = self.problem.X[self.problem.train], self.problem.y[self.problem.train]

    def picture(self, settings: Settings) -> dict[str, Any] | None:
        if settings.rival == "none":
            return None
        return (
            self.kernel(settings.gamma)
            if settings.rival == "kernel"
            else self.round(settings.rounds)
        )

    def kernel(self, gamma: float) -> dict[str, Any]:
        X, y, outputs = self.X[:KERNEL_ROWS], self.y[:KERNEL_ROWS], self.problem.outputs
        targets = np.where(y[:, None] == np.arange(outputs), 1.0, -1.0) if outputs > 1 else y
        ridge = KernelRidge("rbf", gamma, RIDGE).fit(X, targets)
        rows = f", on {KERNEL_ROWS} of the rows" if len(self.X) > KERNEL_ROWS else ""
        found = self.pictures.scored(ridge.predict(self.pictures.plane.blocks[0].tables[0]))
        return found | {"text": f"exp(−γ‖a − b‖²), with a ridge of {RIDGE}{rows}"}

    @cached_property
    def boosted(self) -> AdaBoost:
        return AdaBoost(MOST_ROUNDS).fit(self.X, self.y)

    def round(self, wanted: int) -> dict[str, Any]:
        if len(self.problem.classes) != 2 or len(set(self.y.tolist())) != 2:
            return {"text": "AdaBoost needs training points of exactly two classes."}
        whole, partial = self.boosted, copy.copy(self.boosted)
        partial.stumps_, partial.alphas_ = whole.stumps_[:wanted], whole.alphas_[:wanted]
        found = self.pictures.scored(partial.scores(self.pictures.plane.blocks[0].tables[0]))
        if wanted > len(whole.stumps_):
            return found | {
                "text": f"It stopped at round {len(whole.stumps_)}: {whole.stop_reason_}."
            }
        column, threshold, _ = partial.stumps_[-1]
        name = FEATURES[self.problem.features[column]].title
        name = f"Standardized {name}" if self.problem.point_scale else name
        stump = f"{name} > {number(threshold, 2)}" if math.isfinite(threshold) else "a constant"
        weights = self.weights[wanted - 1, shown_rows(len(self.y))] * len(self.y)
        return found | {
            "text": f"{stump}, ε = {whole.errors_[wanted - 1]:.2f}, α = {partial.alphas_[-1]:.2f}. "
            "A point's area is its weight.",
            "sizes": np.sqrt(weights).clip(0.4, 4).round(2).tolist(),
        }

    @cached_property
    def weights(self) -> Any:
        return self.boosted.weights_
