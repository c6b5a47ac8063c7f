"""A table's column names. What was trained on named columns finds them again by name."""

__lazy_modules__ = ["inspect"]

from collections.abc import Sequence
from functools import wraps
from inspect import unwrap
from types import FunctionType
from typing import Any

from .files import is_our_file
from .notes import notes_of
from .reach import Reach

Names = Sequence[str] | None


def column_names(table: Any) -> list[str] | None:
    """Those of a DataFrame, or of a list of its rows. Other lists and arrays have none."""
    names = table[0].index if is_list_of_rows(table) else getattr(table, "columns", None)
    return None if names is None else [str(name) for name in names]


def is_list_of_rows(table: Any) -> bool:
    return isinstance(table, (list, tuple)) and len(table) > 0 and is_named_row(table[0])


def is_named_row(row: Any) -> bool:
    return hasattr(row, "iloc") and row.ndim == 1


def in_order(row: Any, names: Names, what: str) -> Any:
    order = positions([*map(str, row.index)], names, what) if is_named_row(row) else None
    return row.iloc[order] if order else row


def trained_names(model: Any) -> Names:
    """The columns of X that this very model was trained on."""
    return getattr(model, "feature_names_in_", None)  # as scikit-learn calls them


def trained_targets(model: Any) -> Names:
    """The columns of y that it was trained on, if there were several."""
    return getattr(model, "target_names_", None)


def input_names(model: Any, given: Names) -> Names:
    """The order in which the model takes the given columns, if it has one.

    One with no names of its own goes by a model inside it that was trained on just these columns.
    """
    if given is None or model is None or trained_names(model) is not None:
        return trained_names(model)
    inside = (thing for _, thing in Reach(model).holders if isinstance(thing, ReadsRowsByName))
    orders = {tuple(names) for module in inside if (names := trained_names(module))}
    fitting = [order for order in orders if set(order) == set(given)]
    if len(fitting) > 1:
        raise ValueError(
            f"this model holds some that were trained on the columns {listed(given)} in different "
            "orders, so names cannot say which order it takes. Pass the table's .to_numpy()"
        )
    return fitting[0] if fitting else None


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
    faults = [f"{verb} {listed(x)}" for verb, x in (("lacks", missing), ("has", extra)) if x]
    raise ValueError(
        f"{what} {' and '.join(faults) or 'repeats a name'}, but training used the columns "
        f"{listed(wanted)}. To go by position, pass its .to_numpy()"
    )


def listed(names: Sequence[str]) -> str:
    text = ", ".join(repr(str(name)) for name in names[:6])
    return f"{text}, ..." if len(names) > 6 else text


def by_name(row: Any, model: Any) -> Any:
    """A row of a DataFrame in the order that the model takes. Anything else stays as it is."""
    if not is_named_row(row):
        return row
    return in_order(row, input_names(model, [*map(str, row.index)]), "the row")


class ReadsRowsByName:
    """A Module of the user's gets a DataFrame's row in the trained order, as ours do."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        call = vars(cls).get("__call__")
        if not isinstance(call, FunctionType) or is_our_file(unwrap(call).__code__.co_filename):
            return

        @wraps(call)
        def with_row_by_name(self: Any, /, *args: Any, **named: Any) -> Any:
            return call(self, *(by_name(x, self) for x in args[:1]), *args[1:], **named)

        cls.__call__ = with_row_by_name  # type: ignore[method-assign]


def remember_names(model: Any, X: Any, y: Any) -> None:
    """Keep the column names that the model is being trained on, unless it has some."""
    notes = notes_of(model)
    if trained_names(model) is None and (names := column_names(X)):
        notes["feature_names_in_"] = tuple(input_names(model, names) or names)
    if trained_targets(model) is None and len(targets := column_names(y) or []) > 1:
        notes["target_names_"] = tuple(targets)


def check_paired(X: Any, y: Any, prefix: str = "") -> None:
    """Rows are paired by position. Refuse two pandas tables whose indexes pair them otherwise."""
    if not hasattr(X, "iloc") or not hasattr(y, "iloc") or X.index.equals(y.index):
        return
    if X.index.is_unique and len(X) == len(y) and X.index.isin(y.index).all():
        raise ValueError(
            f"{prefix}X and {prefix}y have the same index in different orders. To pair their rows "
            "by index, pass y.loc[X.index]; to pair them by position, y.to_numpy()"
        )
