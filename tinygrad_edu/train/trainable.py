"""Which Values a run trains, and the refusal of those that would silently stay behind."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NoReturn

from ..engine import Value, topological_order
from ..support.parameters import computed_from, walk
from ..support.reach import Reach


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


class StaleResults:
    """Values that were computed from the parameters beforehand, and so cannot follow them."""

    def __init__(
        self, code: tuple[Any, ...], values: Iterable[Value], parameters: Sequence[Value]
    ) -> None:
        """Look among `values`. Only those that `code`, which starts with a model, holds count."""
        self.code, self.suspects = code, set[Value]()
        if computed := list(filter(attrgetter("inputs"), values)):
            self.suspects = computed_from(computed, set(parameters)) - set(parameters)

    def refuse(self, used: Iterable[Value]) -> None:
        """A result that the code has replaced since, as it does its last output, is no fault."""
        stale = self.suspects and self.suspects.intersection(used)
        if stale and (held := stale.intersection(Reach(*self.code).found(Value))):
            refuse(self.code[0], held)

    def refuse_in(self, loss: Value) -> None:
        """Look at the graph of one example. Those after it are not looked at."""
        if self.suspects:
            self.refuse(topological_order(loss))
            self.suspects = set()


def refuse(model: Any, stale: Iterable[Value]) -> NoReturn:
    name = next((h.path for h in walk(model) if isinstance(h.item, Value) and h.item in stale), "")
    raise ValueError(
        f"{name or 'a Value in use'} was computed from other Values of the model beforehand, so it "
        "would not follow them in training. Compute it inside __call__ or the loss, or make it a "
        "weight of its own with Value(v.data)"
    )
