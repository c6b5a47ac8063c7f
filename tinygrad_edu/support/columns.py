"""A table's column names. What was trained on named columns finds them again by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

Names = Sequence[str] | None


def column_names(table: Any) -> list[str] | None:
    """Those of a DataFrame. Lists and arrays have none."""
    names = getattr(table, "columns", None)
    return None if names is None else [str(name) for name in names]


def trained_names(model: Any) -> Names:
    return getattr(model, "feature_names_in_", None)  # as scikit-learn calls them


def positions(given: Names, wanted: Names, what: str) -> list[int] | None:
    """Where each wanted name stands among the given ones. None means that they need not move."""
    if given is None or wanted is None or list(given) == list(wanted):
        return None
    place = {name: i for i, name in enumerate(given)}
    if place.keys() == set(wanted) and len(place) == len(given) == len(wanted):
        return [place[name] for name in wanted]
    if list(given) == [str(i) for i in range(len(given))]:
        return None  # pandas numbers the columns when nobody has named them
    missing, extra = [n for n in wanted if n not in place], [n for n in given if n not in wanted]
    faults = [f"lacks {listed(missing)}"] * bool(missing) + [f"has {listed(extra)}"] * bool(extra)
    raise ValueError(
        f"{what} {' and '.join(faults) or 'repeats a name'}, but training used the columns "
        f"{listed(wanted)}. To go by position, pass its .to_numpy()"
    )


def listed(names: Sequence[str]) -> str:
    return ", ".join([*(repr(str(name)) for name in names[:6]), *["..."] * (len(names) > 6)])


def in_trained_order(row: Any, model: Any) -> list[Any]:
    """One example as a list. A row of a DataFrame goes by its names."""
    items = list(row)
    names = [str(name) for name in row.index] if hasattr(row, "iloc") else None
    order = positions(names, trained_names(model), "the row")
    return [items[i] for i in order] if order else items


def remember_names(model: Any, table: Any) -> None:
    if (
        trained_names(model) is None
        and (names := column_names(table))
        and hasattr(model, "__dict__")
    ):
        model.feature_names_in_ = tuple(names)
