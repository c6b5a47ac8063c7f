"""Where the weights are: in their Values, or in one array while training runs on arrays."""

import copy
from typing import Any, NamedTuple

import numpy as np

from ..engine import Value, node
from ..support.interrupts import set_at_once
from ..support.rng import Draws, Positions, positions_of, rewind
from ..support.tables import Array, data_in

# θ, the optimizer's state, the latest gradient, and the sum of the gradients that are owed to
# Values outside the parameters. A step replaces the whole tuple, so Ctrl-C cannot part them.
Held = tuple[Array, Any, Array | None, Array | None]


class Snapshot(NamedTuple):
    """All that training changes, as it was at one moment."""

    values: list[Value]
    theta: Array
    grads: Array
    state: Any  # the optimizer's
    positions: Positions  # of dropout's streams


class Weights:
    """The numbers of some Values. While they are `held`, the Values and the optimizer lag."""

    def __init__(
        self, values: list[Value], count: int, streams: list[Draws], optimizer: Any = None
    ) -> None:
        """The first `count` of the values are the parameters."""
        self.values, self.count, self.streams, self.optimizer = values, count, streams, optimizer
        self.held: Held | None = None

    @property
    def parameters(self) -> list[Value]:
        return self.values[: self.count]

    @property
    def theta(self) -> Array:
        """The data of every Value, as it is now."""
        return self.held[0] if self.held else data_in(self.values)

    def hold(self) -> Held:
        """Take the numbers over from the Values, if that has not happened yet."""
        if self.held is None:
            self.held = self.theta, getattr(self.optimizer, "state", None), None, None
        return self.held

    def release(self) -> None:
        """Bring the Values and the optimizer up to date, and leave the numbers to them."""
        if self.held is None:
            return
        theta, state, g, owed = self.held
        parameters = self.parameters
        columns: list[Any] = [(parameters, "data", theta.tolist()), ([self], "held", [None])]
        if g is not None:
            columns += [(parameters, "grad", g.tolist())]
            columns += [([self.optimizer], "state", [copied(state)])]
        set_at_once(*columns)
        if owed is not None:
            node(0.0, "fit", tuple(self.values[self.count :]), tuple(owed.tolist())).backward()

    def move_to(self, theta: Array) -> None:
        """Give the parameters this data."""
        before, *rest = self.hold()
        self.held = np.concatenate([theta, before[len(theta) :]]), *rest  # type: ignore[assignment]

    def snapshot(self) -> Snapshot:
        """Of the parameters, with their gradients, the optimizer's state and dropout's streams."""
        parameters = self.parameters
        if self.held and self.held[2] is not None:
            state, grads = self.held[1], self.held[2][: self.count].copy()
        else:
            state = getattr(self.optimizer, "state", None)
            grads = np.array([p.grad for p in parameters], float)
        theta = self.theta[: self.count]
        return Snapshot(parameters, theta, grads, copied(state), positions_of(self.streams))

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to that moment. Afterwards the Values are up to date."""
        self.release()
        values, theta, grads, state, positions = snapshot
        columns: list[Any] = [(values, "data", theta.tolist()), (values, "grad", grads.tolist())]
        if state is not None and values == self.parameters:
            columns += [([self.optimizer], "state", [copied(state)])]
        set_at_once(*columns)
        rewind(positions)


def copied(state: Any) -> Any:
    """An optimizer's state may hold a plan's own array, which the next step overwrites."""
    if not isinstance(state, dict):
        return state
    return {key: copy.copy(item) for key, item in state.items()}
