"""Whether a model is training, which is when dropout is on."""

from contextvars import ContextVar
from typing import Any, Self

from .parameters import modules_in

# Validation, `predict` and plots set this, so that they need not change a model to evaluate it.
EVALUATING = ContextVar("evaluating", default=False)


class Modes:
    """A Module's `train()` and `eval()`."""

    _training: Any = True

    @property
    def training(self) -> Any:
        """Whether dropout is on. It reads False in validation, `predict` and plots."""
        return False if self._training is True and EVALUATING.get() else self._training

    @training.setter
    def training(self, mode: Any) -> None:
        self._training = mode

    def train(self, mode: bool = True) -> Self:
        """Switch dropout on, here and in all that this holds."""
        set_training(self, bool(mode))
        return self

    def eval(self) -> Self:
        """Switch dropout off, here and in all that this holds."""
        set_training(self, False)
        return self


def set_training(model: Any, mode: bool) -> None:
    """As `train(mode)`, but for any model: it may be no Module, or have a `train` of its own."""
    for module in modules_in(model):
        if isinstance(module, Modes):
            vars(module)["_training"] = mode  # a frozen dataclass would refuse an assignment
