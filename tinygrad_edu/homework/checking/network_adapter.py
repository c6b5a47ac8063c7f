"""Building a student's Neuron, Layer and MLP, calling them, and finding their weights."""

import copy
import inspect
import random
from annotationlib import Format
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...graph.foreign import attributes
from ..ids import NETWORK_CLASSES
from .engine_adapter import EngineAdapter, is_stub, required_arguments

Sizes = list[int]  # the number of inputs, and then of each layer's neurons
SIZES: dict[str, list[Sizes]] = {
    "neuron": [[3, 1]],
    "layer": [[3, 2]],
    "mlp": [[3, 4, 4, 1], [2, 3, 2]],
}
Form = Callable[[Sizes], tuple[Any, ...]]  # a constructor's arguments for these sizes
FORMS: dict[str, list[Form]] = {
    "neuron": [lambda sizes: (sizes[0],)],
    "layer": [tuple],
    "mlp": [
        lambda sizes: (sizes[0], sizes[1:]),
        lambda sizes: (list(sizes),),
        lambda sizes: (sizes[0], sizes[1:-1], sizes[-1]),
        tuple,
    ],
}


class Design(NamedTuple):
    """One of the student's classes, taken as a Neuron, a Layer or an MLP."""

    kind: str
    cls: Any
    form: Form

    @property
    def sizes(self) -> list[Sizes]:
        """Those that its constructor can take. MLP(nin, nhidden, nout) has one hidden layer."""
        return [sizes for sizes in SIZES[self.kind] if accepts(self.cls, self.form(sizes))]

    def call(self, sizes: Sizes) -> str:
        return f"{self.cls.__name__}({', '.join(map(str, self.form(sizes)))})"

    def method(self, name: str) -> Any:
        """For "__call__", it is `forward` if the class has that. For a dataclass's "__init__",
        which nobody wrote, it is `__post_init__`.
        """
        if name == "__call__" and hasattr(self.cls, "forward"):
            name = "forward"
        found = inspect.getattr_static(self.cls, name, None)
        if name == "__init__" and is_generated(found):
            found = inspect.getattr_static(self.cls, "__post_init__", found)
        return found.fget if isinstance(found, property) else found


def is_generated(function: Any) -> bool:
    """Whether it was compiled from text with no file, as a dataclass's methods are."""
    return inspect.isfunction(function) and function.__code__.co_filename == "<string>"


def accepts(function: Any, arguments: tuple[Any, ...], **options: Any) -> bool:
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind(*arguments, **options)
    except TypeError, ValueError:
        return False
    return True


def is_written(adapter: EngineAdapter, design: Design, *methods: str) -> bool:
    found = [design.method(name) for name in methods]
    return all(inspect.isfunction(x) and adapter.owns(x) and not is_stub(x) for x in found)


def classes_for(adapter: EngineAdapter, kind: str, names: list[str]) -> tuple[list[Any], list[Any]]:
    """The classes that have its name or one of `names`, and the other ones that could be it."""
    own = [(name, x) for name, x in adapter.submission.own() if isinstance(x, type)]
    wanted = {kind, *map(str.lower, names)}
    named = [x for name, x in own if name.lower() in wanted]
    # An abstract base may have the name, and then its subclasses do the work.
    named = [x for x in named if not (x.__subclasses__() and is_abstract(x))]
    others = [
        x
        for name, x in own
        if name.lower() not in NETWORK_CLASSES and x not in named and not is_abstract(x)
        if not issubclass(x, adapter.engine) and hasattr(x, "parameters")
    ]
    return list(dict.fromkeys(named)), list(dict.fromkeys(others))


def is_abstract(cls: type) -> bool:
    call = Design("", cls, tuple).method("__call__")
    return inspect.isabstract(cls) or not inspect.isfunction(call) or is_stub(call)


def designs_of(kind: str, cls: Any) -> list[Design]:
    """Each way to call the constructor. Those that give just what it requires come first."""
    designs = [design for form in FORMS[kind] if (design := Design(kind, cls, form)).sizes]
    count = len(required_arguments(cls))
    return sorted(designs, key=lambda design: len(design.form(design.sizes[0])) != count)


class Network:
    """One instance. Call it only under the monitor, as it runs the student's code."""

    def __init__(
        self, adapter: EngineAdapter, design: Design, sizes: Sizes, keeps_repeats: bool = False
    ) -> None:
        self.adapter, self.design, self.sizes = adapter, design, sizes
        self.rng = random.Random(0)
        self.model = design.cls(*design.form(sizes))
        if not keeps_repeats:  # they have a check of their own
            self.copy_repeats()
        self.weights = weights_in(adapter, self.model)
        self.inputs: list[Any] = []  # the nodes that the last call was given, if it took nodes

    def copy_repeats(self) -> None:
        for _, item in slots(self.adapter, self.model):  # a list is mended before it is entered
            for i, part in enumerate(item) if type(item) is list else ():
                if any(part is earlier for earlier in item[:i]):
                    is_node = self.adapter.is_node(part)
                    item[i] = self.adapter.new(0.5) if is_node else copy.deepcopy(part)

    def assign(self, low: float, high: float) -> None:
        for weight in self.weights.values():
            self.adapter.set_data(weight, self.rng.uniform(low, high))

    def outputs(self, x: list[float]) -> list[Any]:
        adapter, call = self.adapter, self.model if callable(self.model) else self.model.forward
        self.inputs = [*map(adapter.new, x)]
        try:
            found = as_list(call(list(self.inputs)))
            if not any(
                adapter.is_node(out) and adapter.is_node(adapter.data(out)) for out in found
            ):
                return found
        except TypeError:
            pass  # it may wrap its inputs itself, and want plain numbers
        self.inputs = []
        return as_list(call(list(x)))

    def numbers(self, x: list[float]) -> list[float]:
        return [*map(self.adapter.number, self.outputs(x))]

    def gradients(self, x: list[float], output: int) -> tuple[float, list[float], list[float]]:
        """One output, and its gradient by their backward pass: for the weights, and for x."""
        adapter, out = self.adapter, self.outputs(x)[output]
        for weight in self.weights.values():
            adapter.set_grad(weight, 0.0)
        adapter.backward(out, [*self.weights.values(), *self.inputs])
        by_weight = [*map(adapter.grad, self.weights.values())]
        return adapter.number(out), by_weight, [*map(adapter.grad, self.inputs)]

    def parameters(self) -> list[Any]:
        found = self.model.parameters
        found = found() if callable(found) else found
        return [found] if found is None else list(found)


def slots(
    adapter: EngineAdapter, item: Any, path: str = "", above: tuple[int, ...] = ()
) -> Iterator[tuple[str, Any]]:
    """Everything that the item holds, with its path, and with repeats."""
    is_code = isinstance(item, type) or inspect.isroutine(item) or inspect.ismodule(item)
    if is_code or id(item) in above:
        return
    yield path.lstrip("."), item
    if adapter.is_node(item):
        return
    parts = {f".{name}": x for name, x in attributes(item).items()}
    if isinstance(item, (list, tuple, dict)) or getattr(item, "dtype", None) == "object":
        pairs = item.items() if isinstance(item, dict) else enumerate(item)
        parts = {f"[{key!r}]": x for key, x in pairs}
    for step, part in parts.items():
        yield from slots(adapter, part, path + step, (*above, id(item)))


def weights_in(adapter: EngineAdapter, model: Any) -> dict[str, Any]:
    """Each node that it holds, once, by its first path."""
    found: dict[int, tuple[str, Any]] = {}
    for path, item in slots(adapter, model):
        if adapter.is_node(item):
            found.setdefault(id(item), (path, item))
    return dict(found.values())


def as_list(outputs: Any) -> list[Any]:
    return list(outputs) if hasattr(outputs, "__iter__") else [outputs]
