"""Which Values a run trains, and the refusal of those that would silently stay behind."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NoReturn

from ..engine import Value, topological_order
from ..support.holdings import computed_from, walk


def trainable(model: Any, optimizer: Any = None) -> list[Value]:
    """The optimizer's parameters, in its order, then any others of the model's."""
    parameters, own = list(getattr(optimizer, "params", ())), list(model.parameters())
    if parameters != own:
        if parameters and set(parameters).isdisjoint(own):
            raise ValueError(
                "the optimizer holds another model's parameters; make it from model.parameters()"
            )
        parameters += own
    unique = dict.fromkeys(parameters)
    computed = list(filter(attrgetter("inputs"), unique))
    if stale := computed_from(computed, unique):
        refuse(model, stale)
    for p in computed:  # such as Value(g) * 0.1: once it has moved, its record is no longer true
        p.inputs, p.local_grads, p.op, p.role = (), (), "", "parameter"
    return list(unique)


def checking_stale(model: Any, parameters: list[Value], compute: Callable[[], Value]) -> Value:
    """Compute a loss, and refuse a result that the model kept from before and goes on using."""
    before = kept_results(model) - set(parameters)
    loss = compute()
    if before and (used := before & kept_results(model) & set(topological_order(loss))):
        refuse(model, used)
    return loss


def kept_results(model: Any) -> set[Value]:
    return {held.item for held in walk(model) if isinstance(held.item, Value) and held.item.inputs}


def refuse(model: Any, stale: Iterable[Value]) -> NoReturn:
    name = next((h.path for h in walk(model) if isinstance(h.item, Value) and h.item in stale), "")
    raise ValueError(
        f"{name or 'a parameter'} was computed from other Values of the model beforehand, so it "
        "would not follow them in training. Compute it inside __call__, or make it a weight of its "
        "own with Value(v.data)"
    )
