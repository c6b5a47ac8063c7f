"""Bad data is refused before the first step. On arrays a trace finds it; here the scalar engine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import losses
from ..support.chance import EVALUATING, setting
from ..support.examples import Block, Examples
from ..vectorize.stop import NotVectorizable
from .step import Descent, Loss

LABEL_LOSSES = losses.hinge, losses.logistic, losses.exponential, losses.cross_entropy


def screen(descent: Descent, data: Examples, held_out: Examples | None) -> None:
    blocks = [*data.blocks, *(held_out.blocks if held_out else [])]
    if len(set(map(shapes, blocks))) > 1:
        for block in blocks:
            with naming_shape(block, data), setting(EVALUATING, True):
                descent.example_loss(*next(block.examples()))
    if descent.loss in LABEL_LOSSES:  # only an output shows how many classes there are
        descent.on_first_output = lambda output: check_labels(descent.loss, output, blocks)


def check_labels(loss: Loss, output: Any, blocks: list[Block]) -> None:
    neutral = [0.0] * (len(output) if hasattr(output, "__len__") else 1)
    loss(neutral, 1)  # a wrong number of outputs is no row's fault
    for block in blocks:
        labels = block.tables[1]
        for place in sorted(np.unique(labels, return_index=True, axis=0)[1].tolist()):
            with block.naming(place, 1):
                loss(neutral, labels[place].tolist())


def shapes(block: Block) -> tuple[Any, ...]:
    return tuple(shape for shape, _ in block.forms)


@contextmanager
def naming_shape(block: Block, data: Examples) -> Iterator[None]:
    """Where rows differ in length, an error says which length it is about."""
    try:
        yield
    except ValueError as error:
        is_usual = len(data.blocks) == 1 and shapes(block) == shapes(data.blocks[0])
        if is_usual or isinstance(error, NotVectorizable) or str(error).startswith(block.names):
            raise
        pairs = zip(block.tables, block.names, strict=True)
        sizes = " and ".join(f"{table[0].size} value(s) in {name}" for table, name in pairs)
        raise ValueError(f"the data is ragged: row {block.rows[0]} has {sizes}; {error}") from None
