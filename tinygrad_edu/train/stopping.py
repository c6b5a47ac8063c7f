"""Early stopping: `fit(patience=...)`."""

import math

from .history import History
from .trainer import Trainer
from .weights import Snapshot


class EarlyStopping:
    """It keeps the weights with the lowest loss, measured on those very weights.

    That is the validation loss if there is one. Otherwise it is the loss over the training rows,
    which `history.loss` is not: the weights move while an epoch's mean is being taken.
    """

    def __init__(self, patience: int, trainer: Trainer, history: History) -> None:
        self.patience, self.trainer, self.history = patience, trainer, history
        self.best: tuple[float, int, Snapshot | None] = math.inf, 0, None

    def measure(self) -> None:
        """Call it after each epoch and, with no validation, before the first too."""
        history, trainer = self.history, self.trainer
        if history.val_loss:
            loss, epoch = history.val_loss[-1], len(history.loss) - 1
        else:  # these are the weights that the next epoch starts from
            loss, epoch = trainer.mean(trainer.losses, trainer.data), len(history.loss)
        if self.best[2] is not None and self.best[2].values != trainer.weights.parameters:
            self.best = math.inf, epoch, None  # a callback has made it another model
        if loss < self.best[0]:
            self.best = loss, epoch, trainer.snapshot()
        self.report()

    def report(self) -> None:
        loss, epoch, snapshot = self.best
        if snapshot is not None:
            last = max(0, len(self.history.loss) - 1)
            self.history.best_loss, self.history.best_epoch = loss, min(epoch, last)

    def is_due(self) -> bool:
        return len(self.history.loss) - 1 - self.best[1] >= self.patience

    def restore_best(self) -> None:
        if (snapshot := self.best[2]) is not None:
            self.trainer.restore(snapshot)
            self.report()
