"""Models as readable JSON, with exact weights. Loading never runs code from the file."""

import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from .engine import Value
from .graph.blueprint import blueprint, build, has_blueprint
from .graph.names import places_of
from .graph.network import builtin_activation, check_untied, stages_of, weights_of
from .layers import Dropout, Embedding
from .nn import Module
from .support.files import PathLike, write_file
from .support.interrupts import run_with
from .support.model_json import FORMAT, VERSION, finite, parse, written
from .support.modes import Modes, set_training
from .support.notes import forget_progress, notes_of
from .support.numbers import assign
from .support.parameters import (
    IS_LOADING,
    Held,
    computed_from,
    has_parameters,
    modules_in,
    walk,
    walk_everything,
)

__all__ = ["load", "save"]
NAMES = {"columns": "feature_names_in_", "targets": "target_names_"}  # in a file, and in a model


def save(model: Any, path: PathLike) -> None:
    """Write one of our networks whole, or the weights of any other Module, frozen ones too.

    The file at `path` is JSON. If the save fails, an old file there stays whole.

    >>> save(MLP(2, [4, 1]), "model.json")
    """
    if not hasattr(model, "parameters"):
        raise TypeError(f"expected save(model, path), got a {type(model).__name__} as the model")
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    for key, attribute in NAMES.items():
        if (names := getattr(model, attribute, None)) is not None:
            document[key] = list(names)
    if {module.training for module in modules_in(model) if isinstance(module, Modes)} == {False}:
        document["training"] = False
    try:
        if has_blueprint(model):
            check_untied(model)
            document |= blueprint(model)
        else:
            named = {name: finite(p.data, name) for p, name in stable_names(model).items()}
            if not named:
                raise ValueError("it holds no weights")
            document |= {"kind": "Module", "parameters": named}
    except ValueError as error:
        raise ValueError(f"cannot save this model: {error}") from None
    write_file(path, written(document) + "\n")


def load(path: PathLike, into: Any = None) -> Any:
    """The saved model. With `into`, that instance gets all of the weights or none.

    >>> save(MLP(2, [4, 1]), "model.json")
    >>> load("model.json")
    MLP(Layer(2 -> 4, relu), Layer(4 -> 1, linear))
    """
    content = Path(path).expanduser().read_bytes()
    try:
        document = parse(content)
        for key in NAMES:
            names = document.get(key, [])
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise ValueError(f'"{key}" must be a list of names')
        if document.get("kind") == "Module":
            stored, version = document.get("parameters"), document["version"]
            model = run_with(IS_LOADING, True, load_parameters, stored, into, version)
        else:
            model = build(document) if into is None else copy_weights(build(document), into)
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    for key, attribute in NAMES.items():
        if document.get(key) or getattr(model, attribute, None):
            notes_of(model)[attribute] = tuple(document.get(key, ())) or None
    if document.get("training") is False:
        set_training(model, False)
    forget_progress(model)
    return model


def places_of_weights(model: Any) -> dict[Value, Held]:
    """The place of each parameter, and of each other weight that the model holds."""
    held_items, parameters = list(walk(model)), list(model.parameters())
    named = {*parameters, *(held.item for held in held_items if isinstance(held.item, Value))}
    deeper = (held for held in walk_everything(model) if isinstance(held.item, Value))
    held_items += [held for held in deeper if held.item not in named]
    values = dict.fromkeys(held.item for held in held_items if isinstance(held.item, Value))
    results = computed_from(values, {*values, *parameters})
    frozen = [value for value in values if value not in results and value.role != "constant"]
    return places_of(dict.fromkeys([*parameters, *frozen]), held_items)


def stable_names(model: Any) -> dict[Value, str]:
    places = places_of_weights(model)
    for held in places.values():
        if not held.is_ordered:
            raise ValueError(f"{held.path} is only in a set, which has no order; keep it in a list")
    return without_twins({p: held.path for p, held in places.items()})


def without_twins(names: dict[Value, str]) -> dict[Value, str]:
    for name, count in Counter(names.values()).most_common(1):
        if count > 1:
            raise ValueError(
                f"{count} weights have the path {name}; give their keys reprs that differ"
            )
    return names


def copy_weights(saved: Any, into: Any) -> Any:
    def outline(model: Any) -> list[Any]:
        return [
            repr(stage)
            if isinstance(stage, Embedding)
            else [(len(n.w), builtin_activation(n)) for n in stage]
            for stage in stages_of(model)
            if not isinstance(stage, Dropout)
        ]

    weights = weights_of(into)
    is_whole = len(set(weights)) == len(weights) and set(weights).issuperset(into.parameters())
    if outline(saved) != outline(into) or not is_whole:
        raise ValueError(f"it holds {saved}, which does not match {into}")
    assign(weights, [p.data for p in weights_of(saved)])
    return into


def load_parameters(stored: Any, into: Any, version: int) -> Any:
    if not isinstance(stored, dict):
        raise ValueError('"parameters" must map names to numbers')
    if into is None:
        raise ValueError("it holds only a Module's parameters; use load(path, into=instance)")
    names = stable_names(into) if version > 1 else names_in_version_1(into, stored)
    if missing := [names[p] for p in into.parameters() if p in names and names[p] not in stored]:
        raise ValueError(f"it does not match this model: the file has no {missing[0]}")
    if extra := stored.keys() - names.values():
        raise ValueError(f"it does not match this model, which has no {min(extra)}")
    numbers = {p: finite(stored[name], name) for p, name in names.items() if name in stored}
    if left := [held.path for p, held in places_of_weights(into).items() if p not in numbers]:
        warnings.warn(
            f"the file has no number for {len(left)} of the model's weights, such as {left[0]}. "
            "They keep the numbers that they had. Files from before 0.3.0 lack frozen weights",
            stacklevel=4,
        )
    assign(numbers, numbers.values())
    return into


def names_in_version_1(model: Any, stored: dict[str, Any]) -> dict[Value, str]:
    """The names that version 1 gave this model's weights.

    It differed from version 2 in three ways. It looked inside Modules only, so a helper of another
    class was left out. It left out computed weights, such as `Value(g) * 0.1`. And it named the
    members of a set by the order in which it happened to meet them.
    """

    def enter(item: Any) -> bool:
        return isinstance(item, Module) or not has_parameters(item)

    held_items: list[Held] = list(walk(model, enter, sets_last=False)) if enter(model) else []
    items, parameters = [model, *(held.item for held in held_items)], model.parameters()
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
        places = places_of([p for p in parameters if p not in left_out], held_items)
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
    return without_twins({p: held.path for p, held in places.items()})
