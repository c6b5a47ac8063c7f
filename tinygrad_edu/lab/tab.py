"""One browser tab's run, and what the Train page can do with it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..engine import Value
from ..viz import step_through
from .pictures import Pictures
from .problem import LabData
from .rivals import Rivals
from .run import Run
from .settings import FEATURES, IN_MID_RUN, ONLY_SHOWN, Settings, in_range, one_of

LARGEST_WEIGHT = 1e6


class Tab:
    def __init__(self, settings: Settings, keeps_loss: bool) -> None:
        problem = LabData(settings)
        if keeps_loss:
            one_of("loss, for this data", settings.loss, problem.losses)
        elif settings.loss not in problem.losses:
            settings = replace(settings, loss=problem.losses[0])
        self.settings, self.run = settings, Run(settings, problem)
        self.pictures = Pictures(self.run)
        self.rivals = Rivals(self.pictures)
        self.weight = 0  # the number of the parameter that is being inspected

    def can_go_on_with(self, settings: Settings) -> bool:
        return settings.differences(self.settings) <= IN_MID_RUN | ONLY_SHOWN

    def change(self, settings: Settings) -> None:
        if settings.differences(self.settings) & IN_MID_RUN:
            self.run.change(settings, {})
        self.settings = settings

    def inspect(self, weight: int) -> None:
        self.weight = in_range("weight", str(weight), 0, len(self.run.parameters) - 1)

    def edit(self, text: str) -> None:
        data = in_range("a weight", text.replace("−", "-"), -LARGEST_WEIGHT, LARGEST_WEIGHT)
        self.run.change(self.settings, {self.weight: data})

    def frame(self) -> dict[str, Any]:
        return self.pictures.frame(self.weight)

    def step(self, place: list[float]) -> dict[str, str]:
        """The stepper for the point nearest this place in the picture, or for the worst point."""
        run, problem = self.run, self.run.problem
        if place:
            if len(place) != 2 or not all(type(x) in (int, float) for x in place):
                raise ValueError(f"place: expected two numbers, got {place!r:.40}")
            drawn = np.column_stack([problem.points, problem.region.y])[:, :2]
            distances = np.abs(drawn - place) / (np.ptp(drawn, axis=0) + 1e-300)
            row = int(distances.sum(axis=1).argmin())
        else:
            row = self.pictures.worst_row()
        names = [FEATURES[name].title for name in problem.features]
        x = [Value(data, label=name) for data, name in zip(problem.X[row], names, strict=True)]
        loss = run.loss(run.network(x), problem.y[row].item())
        loss.label = "loss"
        return {"html": step_through(loss, model=run.network).html, "title": problem.describe(row)}
