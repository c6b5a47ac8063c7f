"""Keeping a run's plans true while callbacks change the model, the loss or the optimizer."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from ..engine import Value
from ..optim import Optimizer
from ..support.chance import rewound
from ..support.examples import Examples
from ..support.pace import Pace
from ..support.tables import data_in
from ..vectorize.purity import Verdict, examine, examine_alone
from ..vectorize.replay import Replay
from ..vectorize.stop import NotVectorizable
from ..vectorize.trace import Trace, trace, while_hidden
from ..vectorize.uses import Gradient, Outputs
from .screening import naming_shape
from .step import Descent
from .trainable import trainable


class Watcher:
    def __init__(self, descent: Descent, data: Examples, held_out: Examples | None, engine: str):
        self.descent, self.data, self.held_out, self.engine = descent, data, held_out, engine
        self.pace = Pace()
        self.of_model = Verdict(is_ours=False)  # as it was when last traced
        self.loss_traces: list[Trace] = []
        self.output_shape: tuple[int, ...] | None = None
        self.tried: Any = None  # the optimizer's `update`
        self.start(trainable(descent.model, descent.optimizer))

    def start(self, parameters: list[Value]) -> None:
        settings = self.descent.example_loss, parameters, self.engine, Verdict()
        self.training, self.validation = Gradient(*settings), Outputs(*settings)
        self.validation.theta = self.training.theta
        self.training.pace = self.validation.pace = self.pace
        self.trained = tuple(getattr(self.descent.optimizer, "params", ()))

    def follow(self) -> bool:
        """Catch up with whatever user code has done. Returns whether arrays are still right."""
        if self.training.is_on:
            try:
                self.catch_up()
            except NotVectorizable as error:
                self.training.give_up(str(error))
                self.validation.give_up(str(error))
        return self.training.is_on

    def catch_up(self) -> None:
        model, loss, optimizer = self.descent.model, self.descent.loss, self.descent.optimizer
        if getattr(optimizer.step, "__func__", None) is not Optimizer.step:
            raise NotVectorizable("its optimizer has a step() of its own; write update() instead")
        of_model, of_loss, of_optimizer = examine(model), *map(examine_alone, (loss, optimizer))
        reason = of_model.reason or of_loss.reason or of_optimizer.reason
        if reason and self.engine == "auto":
            raise NotVectorizable(reason)
        self.is_our_optimizer = of_optimizer.is_ours

        has_same_params = tuple(optimizer.params) == self.trained
        is_same = has_same_params and self.of_model.still_holds(of_model)
        if not is_same and self.training.plans:
            self.output_shape = None
            parameters = trainable(model, optimizer)
            if parameters != self.training.parameters or not has_same_params:
                self.start(parameters)
        self.of_model = of_model
        self.training.read_parameters()
        if not is_same or not (of_loss.is_ours or self.has_same_loss()):
            for replay, examples in (self.training, self.data), (self.validation, self.held_out):
                replay.verdict = of_loss if of_model.is_ours else of_model
                replay.forget_changed()
                if examples:
                    self.prepare(replay, examples)
        if not self.is_our_optimizer and optimizer.update != self.tried:
            self.try_optimizer()

    def prepare(self, replay: Replay, examples: Examples) -> None:
        for block in examples.blocks:
            if block.forms not in replay.plans:
                with naming_shape(block, self.data):
                    replay.admit(block)

    def has_same_loss(self) -> bool:
        """The model has not changed, so a trace of the loss alone will do. That is much quicker."""
        blocks = [*self.data.blocks, *(self.held_out.blocks if self.held_out else [])]
        if len({block.forms for block in blocks}) > 1:
            return False
        is_known = self.output_shape is not None
        if self.output_shape is None:
            with rewound():
                self.output_shape = np.shape(self.descent.model(blocks[0].tables[0][0].tolist()))

        def loss(output: Any, target: Any) -> Any:
            values = [*map(Value, output)] if self.output_shape else Value(output)
            return self.descent.loss(values, target)

        before, self.loss_traces = self.loss_traces, []
        forms = (self.output_shape, float), blocks[0].forms[1]
        for replay in [self.training, self.validation][: len(blocks)]:
            with replay.mode():
                self.loss_traces.append(trace(loss, forms, replay.parameters))
        return is_known and before == self.loss_traces

    def try_optimizer(self) -> None:
        """A marked `update` must work from its arguments, since the Values lag behind them."""
        twin, theta = copy.copy(self.descent.optimizer), data_in(self.trained)
        state = copy.deepcopy(twin.state)
        with np.errstate(all="ignore"):
            while_hidden(self.training.parameters, lambda: twin.advance(theta, theta.copy(), state))
        self.tried = self.descent.optimizer.update
