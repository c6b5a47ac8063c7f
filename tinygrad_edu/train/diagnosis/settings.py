"""Settings that are far outside their useful range: weight decay, dropout and momentum."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...engine import Value
from ...graph.gradients import gradients
from ...layers import Dropout
from ...support.parameters import modules_in
from .case import Case
from .report import Finding

STRONG_DECAY, HIGH_DROPOUT, HIGH_MOMENTUM = 1.0, 0.8, 0.995


def weight_decay(case: Case, optimizer: Any, strong: float = STRONG_DECAY) -> Iterator[Finding]:
    in_optimizer, in_loss = getattr(optimizer, "weight_decay", 0), decay_in_the_loss(case)
    if in_optimizer + in_loss >= strong:
        source = "A penalty in the loss" if in_loss > in_optimizer else "The optimizer"
        evidence = (
            f"{source} adds {in_optimizer + in_loss:.3g} times each weight to its gradient. "
            "That pulls the weights to 0 harder than the data can hold them."
        )
        place = case.place if in_loss > in_optimizer else ""
        yield Finding(
            "weight-decay", "The weight decay is too strong", evidence, "Try 1e-4.", place
        )


def decay_in_the_loss(case: Case) -> float:
    """With made-up outputs, only a penalty leads from the loss to the weights."""
    loss = case.loss_on(case.outputs[0], case.examples[0].target)
    grads = gradients(loss) if isinstance(loss, Value) else {}
    theta = np.array([p.data for p in case.parameters])
    pull = theta @ [grads.get(p, 0.0) for p in case.parameters]
    return float(pull / (theta @ theta)) if pull else 0.0


def dropout(case: Case) -> Iterator[Finding]:
    share = max((x.p for x in modules_in(case.model) if isinstance(x, Dropout)), default=0)
    if share >= HIGH_DROPOUT:
        evidence = f"Dropout({share:g}) sets {share:.0%} of its inputs to 0 in each step."
        cure = "p is the share that is dropped, and not the share that is kept. Try 0.1 to 0.5."
        yield Finding("dropout-too-high", "Dropout leaves too little", evidence, cure)


def momentum(optimizer: Any) -> Iterator[Finding]:
    if (share := getattr(optimizer, "momentum", 0)) > HIGH_MOMENTUM:
        evidence = f"With momentum={share:g} old gradients hardly fade, so the weights swing about."
        yield Finding("momentum-too-high", "The momentum is too high", evidence, "Try 0.9.")
