"""The attributes that `fit` leaves in a model, beside its weights."""

from typing import Any

PROGRESS = "_progress"  # its default optimizer and its shuffles
NOTES = "_training", "feature_names_in_", "target_names_", PROGRESS


def notes_of(model: Any) -> dict[str, Any]:
    """Where they are kept. A model with no `__dict__` keeps none."""
    return getattr(model, "__dict__", {})


def forget_progress(model: Any) -> None:
    """The next call of `fit` starts as the first one did."""
    notes_of(model).pop(PROGRESS, None)
