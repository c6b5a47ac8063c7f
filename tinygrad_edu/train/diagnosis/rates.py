"""Short runs of training: a sweep of the learning rate, and an attempt to fit one batch."""

import copy
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ...optim import Adam
from ...support.examples import Examples
from ..trainer import Trainer
from .case import TROUBLE, Case
from .forward import failed_op
from .listening import definition_of
from .preferences import no_floor
from .report import Finding

STEPS, FEWEST_STEPS, SMALL_BATCH = 100, 20, 32
WORK_FOR_A_RUN = 120_000  # on the scalar engine, as `budget` counts it
SLOW = (
    "But no short run got far below guessing, though Adam can fit one batch. Expect slow training. "
    "If it stays there, try Adam, fewer layers or relu, and check that X and y are in one order."
)


def twin_of(optimizer: Any) -> Any:
    """A copy with a state of its own, that trains the same Values."""
    values = [*getattr(optimizer, "params", ())]
    return copy.deepcopy(optimizer, {id(p): p for p in values})


class Runs:
    """Each starts from the model's present weights, and trains on the case's sample."""

    def __init__(self, case: Case, trainer: Trainer, batch_size: int) -> None:
        self.case, self.trainer, self.optimizer = case, trainer, trainer.optimizer
        self.size, self.steps, rows = min(batch_size, len(case.sample.rows)), STEPS, case.sample
        if not trainer.is_vectorized:
            examples = int(WORK_FOR_A_RUN / case.work)
            self.size = min(self.size, max(4, examples // 50))
            self.steps = max(FEWEST_STEPS, min(STEPS, examples // self.size))
            rows = rows.part(slice(max(32, examples // 10)))
        self.is_affordable = trainer.is_vectorized or case.work < WORK_FOR_A_RUN / 20
        self.rows, self.start = rows, trainer.snapshot()
        self.first, self.guess = (
            trainer.mean(trainer.losses, Examples.of(rows)),
            case.guessing(rows),
        )
        self.error: Exception | None = None  # that ended the last run

    def train(self, optimizer: Any, data: Examples, size: int, steps: int) -> list[float]:
        """The loss on `data` after each third of the steps. It is inf once training has failed."""
        trainer, rng, losses = self.trainer, np.random.default_rng(0), []
        trainer.restore(self.start._replace(state=None))
        trainer.optimizer, trainer.data, self.error = optimizer, data, None
        trainer.hand_over()
        size = min(size, data.count)
        try:
            for _ in range(3):
                epochs = math.ceil(steps * size / data.count / 3)
                order = np.concatenate([rng.permutation(data.count) for _ in range(epochs)])
                taken = islice(trainer.steps(order, size), steps // 3)
                trainer.running(size, lambda taken=taken: sum(taken))  # type: ignore[misc]
                losses.append(trainer.mean(trainer.losses, data))
        except TROUBLE as error:
            self.error = error
        return [x if math.isfinite(x) else math.inf for x in losses] + [math.inf] * (
            3 - len(losses)
        )

    def adam(self, rate: float) -> Adam:
        return Adam(self.case.model.parameters(), rate)

    def at_rate(self, rate: float, **settings: float) -> float:
        optimizer = twin_of(self.optimizer)
        vars(optimizer).update(settings, lr=rate)
        *_, before, last = self.train(optimizer, Examples.of(self.rows), self.size, self.steps)
        return (before + last) / 2


def sweep(runs: Runs, losses: dict[float, float]) -> Iterator[Finding]:
    """It fills in `losses` by rate: upward until training fails, and downward if it goes badly."""
    own, first = runs.optimizer.lr, runs.first
    losses[own], error = runs.at_rate(own), runs.error
    if losses[own] < 0:
        yield from bottomless(runs)
        return
    rate = own or 1e-7
    while losses.get(rate, 0.0) < 1.5 * max(first, runs.guess) and rate < 10 and len(losses) < 12:
        rate = float(f"{rate * 10:g}")
        losses[rate] = runs.at_rate(rate)
    rate = own
    while rate > 1e-8 and (
        len(losses) < 3 or not min(losses.values()) < min(0.8 * first, 0.4 * runs.guess)
    ):
        rate = float(f"{rate / 10:g}")
        losses[rate] = runs.at_rate(rate)
        if abs(losses[rate] - first) < 0.05 * abs(first):
            break  # a lower rate would move it even less
    if finding := Verdict(runs, losses, error).finding():
        yield finding


def bottomless(runs: Runs) -> Iterator[Finding]:
    losses = runs.train(runs.adam(0.3), Examples.of(runs.rows), runs.size, runs.steps)
    yield from no_floor([runs.first, *losses], runs.case.place)


class Verdict:
    """What a sweep says about the optimizer. `error` ended the run at its own rate."""

    def __init__(self, runs: Runs, losses: dict[float, float], error: Exception | None) -> None:
        self.runs, self.losses, self.error = runs, losses, error
        self.own, self.best = runs.optimizer.lr, min(losses, key=losses.__getitem__)
        self.first, self.end, self.lowest = runs.first, losses[self.own], losses[self.best]
        self.guess = runs.guess if runs.guess > 0 else math.nan  # then it is no yardstick
        self.outcome = f"the loss goes to {self.end:.3g}" if self.end < math.inf else "it diverges"
        self.is_worse = self.end == math.inf or self.end > 1.5 * max(self.first, self.guess)

    def finding(self) -> Finding | None:
        for check in self.climbs, self.decays, self.leaves_a_domain, self.too_high, self.too_low:
            if finding := check():
                return finding
        return None

    def about_the_rate(self, id: str, title: str) -> Finding:
        evidence = (
            f"In {self.runs.steps} steps at the rate {self.own:g}, from a loss of "
            f"{self.first:.3g}, {self.outcome}. At {self.best:g} it goes to {self.lowest:.3g}."
        )
        enough = self.lowest + 0.2 * max(0.0, self.first - self.lowest)
        safest = min(rate for rate, loss in self.losses.items() if loss <= enough)
        return Finding(id, title, evidence, f"Try lr={safest:g}.")

    def climbs(self) -> Finding | None:
        optimizer = self.runs.optimizer
        place = str(definition_of(getattr(optimizer, "update", optimizer.step)))
        if not place or self.lowest <= self.first or not self.end > 1.05 * self.first:
            return None
        evidence = f"The loss goes up at every rate down to {min(self.losses):g}."
        cure = "An update must subtract the gradient: θ ← θ − lr·g."
        return Finding("uphill", "The optimizer climbs", evidence, cure, place)

    def decays(self) -> Finding | None:
        decay = getattr(self.runs.optimizer, "weight_decay", 0)
        if not decay or not self.end > 0.8 * self.guess:
            return None
        free = self.runs.at_rate(self.own, weight_decay=0)
        if not free < 0.6 * min(self.end, self.guess):
            return None
        evidence = f"With weight_decay={decay:g} {self.outcome}, and with none to {free:.3g}."
        return Finding("weight-decay", "The weight decay is too strong", evidence, "Try 1e-4.")

    def leaves_a_domain(self) -> Finding | None:
        """At a modest rate, log(0) and its kin are the loss's fault. An overflow never is."""
        is_a_domain_error = hasattr(self.error, "op") and not isinstance(self.error, OverflowError)
        if not is_a_domain_error or (self.own > 0.1 and self.lowest < self.first):
            return None
        return failed_op(self.error, f"Within {self.runs.steps} steps of training")

    def too_high(self) -> Finding | None:
        is_stuck = self.end > 0.8 * self.guess and self.lowest < 0.6 * min(self.end, self.guess)
        is_far_behind = self.end - self.lowest > 0.4 * self.guess
        if self.best < self.own and (self.is_worse or is_stuck or is_far_behind):
            return self.about_the_rate("rate-too-high", "The learning rate is too high")
        return None

    def too_low(self) -> Finding | None:
        has_learnt = not self.first > 0.5 * self.guess
        usual = 0.001 if isinstance(self.runs.optimizer, Adam) else 0.01  # slow at worst
        usual *= 1 - getattr(self.runs.optimizer, "momentum", 0)  # which lengthens each step
        if has_learnt or self.own >= usual or not self.lowest < 0.75 * self.first:
            return None
        share = (self.first - self.end) / (self.first - self.lowest)  # of the progress to be had
        factor = self.best / self.own if self.own else math.inf
        if (factor > 99 and share < 0.015) or (factor > 999 and self.own < 1e-3 and share < 0.3):
            return self.about_the_rate("rate-too-low", "The learning rate is too low")
        return None


def cannot_fit(runs: Runs, notes: list[str]) -> Iterator[Finding]:
    """A model that is built right can learn a few rows by heart."""
    case, steps = runs.case, 600
    if not runs.trainer.is_vectorized:
        steps = min(steps, int(6 * WORK_FOR_A_RUN / case.work / 8))
        if steps < 300:
            notes.append("Fitting one batch was not tried; mark the model and the loss @pure.")
            return
    batch = case.sample.part(slice(SMALL_BATCH))
    guess, lowest = case.guessing(batch), math.inf
    size = SMALL_BATCH if runs.trainer.is_vectorized else 8
    if not guess > 0:
        return
    for rate in 0.03, 0.003, 0.2:
        lowest = min(lowest, *runs.train(runs.adam(rate), Examples.of(batch), size, steps))
        if lowest < 0.75 * guess:
            notes.append(SLOW)
            return
    evidence = (
        f"On {len(batch.rows)} rows, {steps} steps of Adam at each of three rates reach a loss of "
        f"{lowest:.3g}. Guessing gives {guess:.3g}."
    )
    cure = (
        "Check that the output depends on the inputs, and that there is a hidden layer with an "
        "activation. Then make the layers wider."
    )
    yield Finding("cannot-fit", "The model cannot fit even one small batch", evidence, cure)
