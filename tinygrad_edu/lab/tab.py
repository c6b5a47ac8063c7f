"""One browser tab's run, and what the Train page can do with it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..engine import Value
from ..viz import step_through
from .pictures import Pictures
from .problem import LabData, clicked
from .rivals import Rivals
from .run import Run
from .settings import FEATURES, IN_MID_RUN, ONLY_SHOWN, Settings, in_range, one_of

LARGEST_WEIGHT = 1e6


NO_POINTS = "Click in the plot to place at least one point of each class."


class Tab:
    def __init__(self, settings: Settings, keeps_loss: bool, before: Tab | None = None) -> None:
        """`before` is the tab's last state, if the user has only changed some settings."""
        self.placed = clicked(settings) if settings.data == "points" else None
        self.lacks_points = self.placed is not None and len(set(self.placed.targets)) < 2
        # Until there are two classes, the network is built for the usual points, and not shown.
        problem = LabData(
            replace(settings, points=Settings.points) if self.lacks_points else settings
        )
        is_other_kind = before is not None and before.run.problem.losses != problem.losses
        if keeps_loss:
            one_of("loss, for this data", settings.loss, problem.losses)
        elif settings.loss not in problem.losses or is_other_kind:
            settings = replace(settings, loss=problem.losses[0])
        self.settings = settings
        self.run: Run = Run(settings, problem)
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
        frame = self.pictures.frame(self.weight)
        if self.lacks_points:
            frame |= {"output": None, "marks": "", "losses": [], "curves": [], "hint": NO_POINTS}
        return frame

    def scenery(self) -> dict[str, Any]:
        scenery = self.pictures.scenery()
        if self.placed and self.lacks_points:
            pairs = zip(self.placed.points, self.placed.targets, strict=True)
            scenery["points"] = [[[*place, int(label > 0)] for place, label in pairs]]
        return scenery

    def rival(self, settings: Settings) -> dict[str, Any] | None:
        return None if self.lacks_points else self.rivals.picture(settings)

    def step(self, place: list[float], as_matrices: bool) -> dict[str, str]:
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
        page = step_through(loss, model=run.network, detail="layers" if as_matrices else "auto")
        return {"html": page.html, "title": problem.describe(row)}
