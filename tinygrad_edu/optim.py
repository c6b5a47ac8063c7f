"""Optimizers, with the formulas and defaults of torch.optim.

`theta` is every parameter in one vector and `g` is its gradient. An update changes nothing in
place: it returns the next `theta` and the next state, so a step that goes wrong can be dropped.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .engine import Value
from .support.checks import check_number
from .support.tables import Array, data_in

__all__ = ["SGD", "Adagrad", "Adam", "Optimizer"]
State = dict[str, Any]


class Optimizer:
    """The part that all optimizers share. A subclass sets its first `state` and writes `update`.

    `params` are the Values to train, and `lr` is the learning rate. `weight_decay` adds that
    multiple of θ to the gradient.

    >>> class SignSGD(Optimizer):
    ...     def update(self, theta, g, state):
    ...         return theta - self.lr * np.sign(g), state
    >>> w = Value(1.0)
    >>> (w * 30).backward()
    >>> SignSGD([w], lr=0.25).step()
    >>> w.data
    0.75
    """

    def __init__(self, params: Iterable[Value], lr: float, weight_decay: float = 0.0) -> None:
        if not isinstance(params, Iterable):
            raise TypeError("params: expected a list of Values, such as model.parameters()")
        self.params = tuple(dict.fromkeys(params))
        if not self.params:
            raise ValueError("params is empty, so there is nothing to optimize")
        for p in self.params:
            if not isinstance(p, Value):
                raise TypeError(f"params: expected Values, got {p!r}")
        self.lr = check_number("lr", lr)
        self.weight_decay = check_number("weight_decay", weight_decay)
        self.state: State = {}

    def update(self, theta: Array, g: Array, state: State) -> tuple[Array, State]:
        """The next θ and the next state, from the present ones and the gradient."""
        raise NotImplementedError

    def advance(self, theta: Array, g: Array, state: State) -> tuple[Array, State]:
        """`update`, after adding the weight decay to the gradient."""
        if self.weight_decay:
            g = g + self.weight_decay * theta
        return self.update(theta, g, state)

    def step(self) -> None:
        """Move each parameter's `data`, using its `grad`."""
        theta = data_in(self.params)
        g = np.array([p.grad for p in self.params], dtype=float)
        with np.errstate(all="ignore"):  # as with Python floats, overflow gives inf quietly
            theta, self.state = self.advance(theta, g, self.state)
        for p, data in zip(self.params, theta.tolist(), strict=True):
            p.data = data

    def zero_grad(self) -> None:
        """Set each parameter's `grad` to 0."""
        for p in self.params:
            p.grad = 0.0


class SGD(Optimizer):
    """Step against the gradient: θ ← θ − lr·g.

    With momentum, step against a decaying sum of past gradients: v ← momentum·v + g, θ ← θ − lr·v.
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        momentum: float = 0.0,
        *,  # torch has dampening here
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.momentum = check_number("momentum", momentum)
        self.state = {"velocity": 0.0}

    def update(self, theta: Array, g: Array, state: State) -> tuple[Array, State]:
        velocity = self.momentum * state["velocity"] + g if self.momentum else g
        return theta - self.lr * velocity, {"velocity": velocity}


class Adagrad(Optimizer):
    """Each coordinate's step shrinks with the gradients that it has seen.

    s ← s + g², and θ ← θ − lr·g / (√s + eps).
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-2,
        *,  # torch has lr_decay here
        weight_decay: float = 0.0,
        eps: float = 1e-10,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.eps = check_number("eps", eps)
        self.state = {"squares": 0.0}

    def update(self, theta: Array, g: Array, state: State) -> tuple[Array, State]:
        squares = state["squares"] + g * g
        return theta - self.lr * g / (np.sqrt(squares) + self.eps), {"squares": squares}


class Adam(Optimizer):
    """Momentum and Adagrad together: running means of the gradient (m) and of its square (v).

    m ← β₁·m + (1 − β₁)·g, and v ← β₂·v + (1 − β₂)·g². Then θ ← θ − lr·m̂ / (√v̂ + eps), where
    m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ) at step t.
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        beta1, beta2 = (check_number("each of betas", beta, below=1) for beta in betas)
        self.betas = beta1, beta2
        self.eps = check_number("eps", eps)
        self.state = {"t": 0, "m": 0.0, "v": 0.0}

    def update(self, theta: Array, g: Array, state: State) -> tuple[Array, State]:
        beta1, beta2 = self.betas
        t = state["t"] + 1
        m = beta1 * state["m"] + (1 - beta1) * g
        v = beta2 * state["v"] + (1 - beta2) * g * g
        # Both means start at 0, which makes them too small early on; the divisors undo that.
        rate = self.lr / (1 - beta1**t)
        size = np.sqrt(v) / math.sqrt(1 - beta2**t)
        return theta - rate * m / (size + self.eps), {"t": t, "m": m, "v": v}
