"""`gradcheck`: backpropagation against finite differences, with "undecided" as an honest answer."""

from collections.abc import Callable, Iterable, Mapping
from inspect import unwrap
from itertools import compress, product
from typing import Any

from ..engine import Value
from ..graph.foreign import is_foreign, only_ours
from ..graph.names import parameter_names
from ..ops import as_values
from ..support.blocks import snapshot, values_in
from ..support.numbers import is_many, one_example
from ..support.progress_bar import progress_bar
from .checker import Report, check_leaves


def gradcheck(f: Callable[..., Any], xs: Any, gradients: Any = None) -> Report:
    """Check the gradient of `f(*xs)`. Every `data` and `grad` is left as it was.

    `xs` holds numbers, leaf Values or arrays of them. It may also be a Module, and then `f()` takes
    nothing. `gradients` has one for each of `xs`, worked out by hand, to judge in the place of
    backprop's. A None among them is not judged.

    >>> gradcheck(lambda x, y: x * y.exp(), [1.5, -0.3]).status
    'ok'
    >>> gradcheck(lambda w: w @ w, [[1, 2]], gradients=[[-2, -4]]).reason
    'the gradient of w[1] is 4, and not -4. Likely: the sign is flipped'
    """
    if hasattr(xs, "parameters"):
        if is_foreign(first := next(iter(xs.parameters()), None)):
            raise only_ours(first, "gradcheck")
        names = parameter_names(xs)
        if gradients is None:
            return check_leaves(f, names)[0]
        return check_arrays(lambda *_: f(), list(names), list(names.values()), gradients)
    if getattr(xs, "ndim", 0) > 1:
        raise ValueError("xs: expected a list with an item for each argument, such as [W]")
    given = list(xs) if isinstance(xs, (list, tuple)) else one_example(xs)
    if given and is_foreign(given[0]):
        raise only_ours(given[0], "gradcheck")
    arguments = argument_names(f, len(given))
    if gradients is not None or any(map(is_many, given)):
        refuse_computed(values_in(snapshot(given)))
        return check_arrays(f, given, arguments, gradients)
    inputs = as_values(given, "input")
    refuse_computed(inputs)
    named = {x: x.label or name for x, name in zip(inputs, arguments, strict=True)}
    return check_leaves(lambda: f(*inputs), named)[0]


def refuse_computed(xs: Iterable[Value]) -> None:
    if any(x.inputs for x in xs):
        raise ValueError("xs: expected numbers or leaf Values, got a computed Value")


def argument_names(f: Callable[..., Any], count: int) -> list[str]:
    code = getattr(unwrap(f), "__code__", None)
    names = code.co_varnames[: code.co_argcount] if code else ()
    return list(names) if len(names) == count else [f"x{i}" for i in range(count)]


def check_arrays(f: Callable[..., Any], xs: list[Any], names: list[str], gradients: Any) -> Report:
    from ..arrays import entry_name, values  # NumPy is slow to import, and only this needs it
    from .by_hand import judged

    arrays = [*map(values, xs)]
    claims = [None] * len(xs) if gradients is None else as_list(gradients, names)
    is_checked = [gradients is None or claim is not None for claim in claims]
    if not any(is_checked):
        raise ValueError("gradients: there is none to judge")
    named: dict[Value, str] = {}
    for array, name in compress(zip(arrays, names, strict=True), is_checked):
        for index in product(*map(range, array.shape)):
            named.setdefault(array[index], array[index].label or entry_name(name, index))
    # Copies, since f may write to its arrays, as `z += b` does.
    report, grads = check_leaves(lambda: f(*(array.copy()[()] for array in arrays)), named)
    if gradients is None:
        return report
    row_of, rows = dict(zip(named, report.rows, strict=True)), []
    for array, name, claim in compress(zip(arrays, names, claims, strict=True), is_checked):
        rows += judged(name, claim, array, [row_of[x] for x in array.flat], grads)
    return Report(rows, "yours")


def as_list(gradients: Any, names: list[str]) -> list[Any]:
    if isinstance(gradients, Mapping):
        if unknown := [key for key in gradients if key not in names]:
            raise ValueError(f"gradients: {unknown[0]!r} is not one of {', '.join(names[:9])}")
        return [*map(gradients.get, names)]
    claims = list(gradients) if is_many(gradients) else [gradients]
    if len(claims) != len(names) or getattr(gradients, "ndim", 0) > 1:
        raise ValueError(
            f"gradients: expected a list with one for each of the {len(names)} input(s), "
            "with None for any that is not to be judged"
        )
    return claims


def gradcheck_model(
    model: Any, X: Any, y: Any, loss: Callable[[Any, Any], Value], progress: bool | None = None
) -> Report:
    """Check the gradient of the mean loss on (X, y) with respect to every parameter.

    `progress` shows a bar. By default it does so in terminals and notebooks, after two seconds.

    >>> X, y = moons(20)
    >>> gradcheck_model(MLP(2, [2, 1], "tanh", seed=0), X, y, logistic).status
    'ok'
    """
    from ..support.examples import examples_for
    from ..train.step import loss_of

    data = examples_for(model, X, y)
    example_loss = loss_of(model, loss)

    def mean_loss() -> Any:
        return sum(x for block in data.blocks for x in block.each(example_loss)) / data.count

    if is_foreign(first := next(iter(model.parameters()), None)):
        raise only_ours(first, "gradcheck")
    names = parameter_names(model)
    with progress_bar(len(names), " weights", progress, delay=2) as bar:
        return check_leaves(mean_loss, names, lambda: bar is None or bar.update())[0]
