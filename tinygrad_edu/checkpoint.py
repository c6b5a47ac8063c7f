"""Models as readable JSON, with exact weights. Loading never runs code from the file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .engine import Value
from .graph.blueprint import blueprint, build, has_blueprint
from .graph.names import places_of
from .graph.network import builtin_activation, check_untied, stages_of
from .layers import Dropout, Embedding
from .nn import Module
from .support.columns import trained_names
from .support.documents import FORMAT, VERSION, finite, parse, written
from .support.files import PathLike, write_file
from .support.holdings import Held, has_parameters, walk
from .support.numbers import assign


def save(model: Any, path: PathLike) -> None:
    """Write one of our networks whole, or the parameters of any other Module."""
    if not hasattr(model, "parameters"):
        raise TypeError(f"expected save(model, path), got a {type(model).__name__} as the model")
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if (columns := trained_names(model)) is not None:
        document["columns"] = list(columns)
    try:
        if has_blueprint(model):
            check_untied(model)
            document |= blueprint(model)
        else:
            named = {name: finite(p.data, name) for p, name in stable_names(model).items()}
            document |= {"kind": "Module", "parameters": named}
    except ValueError as error:
        raise ValueError(f"cannot save this model: {error}") from None
    write_file(path, written(document) + "\n")


def load(path: PathLike, into: Any = None) -> Any:
    """The saved model. With `into`, that instance gets all of the weights or none."""
    content = Path(path).expanduser().read_bytes()
    try:
        document = parse(content)
        columns = document.get("columns", [])
        if not isinstance(columns, list) or not all(isinstance(name, str) for name in columns):
            raise ValueError('"columns" must be a list of names')
        if document.get("kind") == "Module":
            model = load_parameters(document.get("parameters"), into, document["version"])
        else:
            model = build(document) if into is None else copy_weights(build(document), into)
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    if columns or trained_names(model):
        model.feature_names_in_ = tuple(columns) or None
    return model


def stable_names(model: Any) -> dict[Value, str]:
    places = places_of(model.parameters(), walk(model))
    for held in places.values():
        if not held.is_ordered:
            raise ValueError(f"{held.path} is only in a set, which has no order; keep it in a list")
    return {p: held.path for p, held in places.items()}


def copy_weights(saved: Any, into: Any) -> Any:
    def outline(model: Any) -> list[Any]:
        return [
            repr(stage)
            if isinstance(stage, Embedding)
            else [(len(n.w), builtin_activation(n)) for n in stage]
            for stage in stages_of(model)
            if not isinstance(stage, Dropout)
        ]

    if outline(saved) != outline(into) or len(saved.parameters()) != len(into.parameters()):
        raise ValueError(f"it holds {saved}, which does not match {into}")
    assign(into.parameters(), [p.data for p in saved.parameters()])
    return into


def load_parameters(stored: Any, into: Any, version: int) -> Any:
    if not isinstance(stored, dict):
        raise ValueError('"parameters" must map names to numbers')
    if into is None:
        raise ValueError("it holds only a Module's parameters; use load(path, into=instance)")
    names = stable_names(into) if version > 1 else names_in_version_1(into, stored)
    if missing := [name for name in names.values() if name not in stored]:
        raise ValueError(f"it does not match this model: the file has no {missing[0]}")
    if extra := stored.keys() - names.values():
        raise ValueError(f"it does not match this model, which has no {min(extra)}")
    assign(names, [finite(stored[name], name) for name in names.values()])
    return into


def names_in_version_1(model: Any, stored: dict[str, Any]) -> dict[Value, str]:
    """It looked inside no holder but a Module, skipped computed weights, and took sets in turn."""

    def enter(item: Any) -> bool:
        return isinstance(item, Module) or not has_parameters(item)

    holdings: list[Held] = list(walk(model, enter, sets_last=False))
    items, parameters = [model, *(held.item for held in holdings)], model.parameters()
    hidden = {p for item in items[1:] if not enter(item) for p in item.parameters()}
    missed = {p for p in parameters if p.inputs} | hidden - {
        x for x in items if isinstance(x, Value)
    }
    # A parameters() of one's own may have listed some of those all the same.
    listers = (
        x for x in items if isinstance(x, Module) and type(x).parameters is not Module.parameters
    )
    listed = {p for lister in listers for p in lister.parameters()}
    for left_out in missed - listed, missed:
        places = places_of([p for p in parameters if p not in left_out], holdings)
        if {held.path for held in places.values()} == stored.keys():
            break
    ordered = {
        held.item for held in walk(model) if isinstance(held.item, Value) and held.is_ordered
    }
    for p, held in places.items():
        if not held.is_ordered and p in ordered and held.path in stored:
            raise ValueError(
                f"version 1 stored {held.path} by its place in a set, which differs from run to "
                "run, so the file does not say which weight is which"
            )
    return {p: held.path for p, held in places.items()}
