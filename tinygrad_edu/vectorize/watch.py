"""Whether anything that some code can reach has changed, other than its Values' numbers."""

import operator
import weakref
from collections.abc import Callable
from itertools import repeat
from types import CellType, FunctionType
from typing import Any

from ..engine import Value
from ..support.reach import Reach, Reader
from .purity import our_code

LARGEST = 20_000_000  # bytes of arrays that are worth comparing, rather than tracing again
USUAL_ATTRIBUTES = {"data", "grad", "inputs", "local_grads", "op", "role", "primitive", "blocks"}


class Watch:
    """It remembers which object stood in each place. Equal is not enough: 1 == 1.0 == True."""

    def __init__(self, code: tuple[Any, ...], is_ours: bool) -> None:
        reach = Reach(*code)
        self.sealed, self.values = reach.sealed, reach.found(Value)
        # Code of the user's may go by a Value's label, or by an attribute that they gave it.
        self.annotated = [] if is_ours else self.values
        self.notes = sorted(set().union(*map(vars, self.annotated)) - USUAL_ATTRIBUTES)
        if self.notes not in ([], ["label"]):
            reach = Reach(*code, self.annotations())
            self.sealed, self.values = reach.sealed, reach.found(Value)
        self.is_complete = reach.is_complete and sum(x.nbytes for x in reach.arrays) <= LARGEST

        self.places = reach.places()

        roots = set(map(id, code))  # a kept plan must not keep its model alive
        holders = reach.holders if self.is_complete else []
        self.roots = [(read, weakly(thing)) for read, thing in holders if id(thing) in roots]
        self.holders: list[tuple[Reader, Any]] = [x for x in holders if id(x[1]) not in roots]
        self.arrays = reach.arrays if self.is_complete else []
        self.items, self.measures = self.look()

    def annotations(self) -> list[Any]:
        found: list[Any] = []
        for name in self.notes:
            found += map(getattr, self.annotated, repeat(name), repeat(None))
        return found

    def look(self) -> tuple[list[Any], list[Any]]:
        """What must stay the very same, and what must stay equal."""
        rows = [read(thing) for read, thing in self.holders]
        rows += [read(root()) for read, root in self.roots]
        items = our_code() + self.annotations()
        for row in rows:
            items += row
        measures: list[Any] = [*map(len, rows), sum(map(len, map(vars, self.annotated)))]
        measures += [(array.shape, array.dtype, array.tobytes()) for array in self.arrays]
        return items, measures

    def has_changed(self) -> bool:
        """True too if some of what the code reaches could not be looked into."""
        if not self.is_complete:
            return True
        items, measures = self.look()
        if len(items) != len(self.items) or measures != self.measures:
            return True
        return not all(map(operator.is_, items, self.items, strict=True))

    def is_apart_from(self, function: Any, optimizer: Any) -> bool:
        """Whether calling it, and then setting the rate, can neither see nor change this code."""
        reach = Reach(function)
        if reach.sealed or reach.sets_globals or not reach.is_complete:
            return False
        places = reach.places()
        if self.is_complete:
            return self.places.isdisjoint({*places, id(optimizer)})
        # Anything may lie behind what cannot be looked into, so the function must hold no list or
        # other object that it could write to.
        plain = FunctionType, CellType, tuple
        kept = [thing for _, thing in reach.holders if not isinstance(thing, plain) and thing != {}]
        return not kept and not reach.arrays and self.places.isdisjoint(places)


def weakly(thing: Any) -> Callable[[], Any]:
    return weakref.ref(thing) if type(thing).__weakrefoffset__ else lambda: thing
