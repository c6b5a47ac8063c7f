"""`worksheet`: a question with blanks to fill in by hand, and its key."""

import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ... import losses
from ...nn import MLP, Module
from ...support.checks import check_count, check_number
from ...support.files import PathLike
from ...support.numbers import one_example
from ..pages.page import Page, build_page
from .expressions import expression_pages
from .networks import NetworkQuestion, check_size

MOST_VERSIONS = 40


def worksheet(
    expression: Any,
    path: PathLike | None = None,
    *,
    versions: int = 1,
    seed: int = 0,
    values: Mapping[str, float] | None = None,
    x: Any = None,
    y: Any = None,
    loss: Any = None,
    lr: float | None = None,
    nonlin: Any = None,
    out_nonlin: Any = None,
) -> tuple[Page, Page]:
    """The sheet and its key, which goes beside it as NAME-key.html. A version is a printed page.

    `expression` is text, a small model, or a network's sizes such as [2, 2, 1]. A model keeps its
    weights. All else that has no number in `values` gets one that keeps the arithmetic easy.
    `seed` is for those numbers, which differ in each of the `versions`.

    A network takes the example `x`, its target `y`, the `loss` (squared_error) and the rate `lr`
    (0.1) of one update. With sizes, `nonlin` and `out_nonlin` are as in MLP.

    >>> sheet, key = worksheet("(w*x - y)**2", "sheet.html", versions=2, values={"x": 2})
    >>> sheet, key = worksheet(MLP(2, [2, 1], "tanh", seed=0), x=[1, -2], y=1)
    """
    if check_count("versions", versions) > MOST_VERSIONS:
        raise ValueError(f"versions: the limit is {MOST_VERSIONS}, got {versions}")
    given, rng = dict(values or {}), random.Random(seed)
    activations = {"nonlin": nonlin, "out_nonlin": out_nonlin}
    activations = {name: f for name, f in activations.items() if f is not None}
    if isinstance(expression, str):
        if activations or any(option is not None for option in (x, y, loss, lr)):
            raise ValueError("an example, a loss, a rate and activations are only for a network")
        pairs = expression_pages(expression, given, versions, rng)
    else:
        rate = check_number("lr", 0.1 if lr is None else lr)
        question = NetworkQuestion(model_for(expression, activations), loss_for(loss), rate)
        given |= named("x", x, question.names[0]) | named("y", y, list(question.target_choices()))
        pairs = question.pages(given, not isinstance(expression, Module), versions, rng)
    sheets, keys = zip(*pairs, strict=True)
    sheet = printed("Backpropagation by hand", "<span>Name</span>", sheets, path)
    return sheet, printed(
        "Key: backpropagation by hand", "", keys, key_path(path) if path else None
    )


def model_for(question: Any, activations: dict[str, Any]) -> Module:
    if isinstance(question, Module):
        if activations:
            raise ValueError("nonlin and out_nonlin go with sizes; a model has its own")
        return question
    if not isinstance(question, (list, tuple)) or len(question) < 2:
        raise TypeError('expected text such as "(w*x - y)**2", a model, or sizes such as [2, 2, 1]')
    check_size([check_count("a layer's size", size) for size in question])
    return MLP(question[0], question[1:], seed=0, **activations)


def loss_for(loss: Any) -> Any:
    if loss is not None and not callable(loss) and loss not in losses.__all__:
        raise ValueError(f"loss: expected one of {', '.join(losses.__all__)}; got {loss!r:.40}")
    return loss if callable(loss) else getattr(losses, loss or "squared_error")


def named(option: str, numbers: Any, names: list[str]) -> dict[str, float]:
    if numbers is None:
        return {}
    if len(numbers := one_example(numbers)) != len(names):
        raise ValueError(f"{option}: expected {len(names)} number(s), got {len(numbers)}")
    return dict(zip(names, map(float, numbers), strict=True))


def printed(title: str, corner: str, bodies: tuple[str, ...], path: PathLike | None) -> Page:
    sections = []
    for i, body in enumerate(bodies, 1):
        heading = f"{title}, version {i}" if bodies[1:] else title
        sections.append(f"<section><header><h1>{heading}</h1>{corner}</header>{body}</section>")
    return build_page("worksheet", title, path, sections="\n".join(sections))


def key_path(path: PathLike) -> Path:
    return Path(path).with_stem(f"{Path(path).stem}-key")
