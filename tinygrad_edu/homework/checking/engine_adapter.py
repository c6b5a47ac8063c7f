"""The engine under test: what it calls things, and how to work around a faulty backward pass."""

import dis
import inspect
import operator
import random
import sys
import textwrap
from annotationlib import Format
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from itertools import compress, repeat
from pathlib import Path
from typing import Any

from ...engine import Value
from ...graph import foreign
from ..loading.submission import Submission
from ..monitor import Monitor, SourceLine, is_cell

ABSENT = object()


class EngineAdapter:
    """One way to make, read and differentiate the nodes of any engine."""

    def __init__(self, submission: Submission) -> None:
        self.submission, self.engine = submission, submission.engine
        self.monitor = Monitor(submission.files)
        self.monitor.allows_libraries = submission.files is None
        self.functions = {
            name: item for name, item in reversed([*submission.own()]) if inspect.isfunction(item)
        }
        self.backward_name = foreign.backward_name(self.engine) or ""
        free = (name for name in self.functions if foreign.BACKWARD_NAME.match(name))
        self.free_backward = "" if self.backward_name else min(free, key=len, default="")
        is_optional = "requires_grad" in parameters_of(self.engine)
        self.options = {"requires_grad": True} if is_optional else {}
        self.first = self.monitor.attempt(lambda: self.new(1.25))
        self.data_name = foreign.data_name(self.first.result, 1.25) or "data"
        self.grad_name = foreign.grad_name(self.first.result) or "grad"
        held = foreign.attributes(self.first.result).items()
        self.step_name = next((name for name, x in held if inspect.isroutine(x)), "_backward")

        # Once a fault is reported, these keep it from spoiling the other checks.
        self.needs_seed = self.needs_driver = False
        self.has_gradients = True  # one way or another
        self.overwriting: dict[
            SourceLine, str
        ] = {}  # lines whose = must act as +=, and whose fault
        self.across_right_ops: Callable[[Any, Sequence[Any]], None] | None = None
        self.replaced: set[str] = set()  # the checks whose parts have lately been stood in for

    # What to tell the reader

    @property
    def file(self) -> Path:
        functions = [inspect.unwrap(x) for x in vars(self.engine).values() if inspect.isfunction(x)]
        functions = [x for x in functions if self.owns(x)]
        return Path(functions[0].__code__.co_filename if functions else "<")

    @property
    def title(self) -> str:
        place = "" if is_cell(self.file) else f" in {self.file.parent.name}/{self.file.name}"
        return f"the class {self.engine.__name__}{place}"

    @property
    def assumptions(self) -> list[str]:
        names = {"data": self.data_name, "grad": self.grad_name}
        names["backward()"] = f"{self.backward_name or 'backward'}()"
        found = [f".{name} is your {usual}" for usual, name in names.items() if usual != name]
        if self.free_backward:
            found.append(f"{self.free_backward}(v) is your backward()")
        return [f"Assumed that {' and '.join(found)}."] if found else []

    # Nodes

    def new(self, number: float) -> Any:
        return self.engine(number, **self.options)

    def is_node(self, item: Any) -> bool:
        return isinstance(item, self.engine)

    def data(self, node: Any) -> Any:
        return getattr(node, self.data_name)

    def number(self, node: Any) -> float:
        return as_number(self.data(node))

    def grad(self, node: Any) -> float:
        grad = getattr(node, self.grad_name, None)
        return as_number(self.data(grad) if self.is_node(grad) else 0.0 if grad is None else grad)

    def with_gradients(self, nodes: list[Any]) -> list[Any]:
        """Those whose grad may not be 0. Under the monitor, a call for each would be slow."""
        grads = map(getattr, nodes, repeat(self.grad_name), repeat(None))
        return list(compress(nodes, map(operator.ne, grads, repeat(0.0))))

    def set_data(self, node: Any, number: float) -> None:
        setattr(node, self.data_name, like(self.data(node), number))

    def set_grad(self, node: Any, grad: float) -> None:
        setattr(node, self.grad_name, like(getattr(node, self.grad_name, None), grad))

    # Code

    def owns(self, function: Any) -> bool:
        """Whether the student wrote it, as far as can be told. Credit goes to no library's code."""
        code = getattr(inspect.unwrap(function), "__code__", None) if function else None
        files = self.submission.files
        return function is not None and (not code or files is None or code.co_filename in files)

    @property
    def backward_code(self) -> Any:
        return self.functions.get(self.free_backward) or getattr(
            self.engine, self.backward_name, None
        )

    # The backward pass

    def backward(self, root: Any, leaves: Sequence[Any]) -> None:
        """Leave the gradients in `leaves`, past every fault that has been reported."""
        if self.across_right_ops:
            self.across_right_ops(root, leaves)
        else:
            self.own_backward(root)

    def own_backward(self, root: Any) -> None:
        if self.needs_seed or self.needs_driver:
            self.set_grad(root, 1.0)
        with self.mending() if self.overwriting else ExitStack():
            if self.needs_driver:  # our loop, over the function that each node keeps
                for node in reversed(foreign.nodes_behind(root)):
                    step: Any = getattr(node, self.step_name, lambda: None)
                    if step is not None or foreign.inputs_of(node)[0]:  # a leaf may have None
                        step()
            elif (function := self.backward_code) is None:
                raise NotImplementedError
            else:
                function(root, *[1.0] * (len(required_arguments(function)) - 1))

    def after_each_new_node(self, action: Callable[..., None]) -> Any:
        initialize = self.engine.__init__

        def initialize_and_act(node: Any, *args: Any, **options: Any) -> None:
            initialize(node, *args, **options)
            action(node, *args)

        return replacing(self.engine, "__init__", wraps(initialize)(initialize_and_act))

    @contextmanager
    def intercepting_grads(self, change: Callable[[Any, SourceLine, Any], Any]) -> Iterator[None]:
        """Pass each assignment to a grad through `change(node, line, new grad)`."""
        original = self.engine.__setattr__

        def assign(node: Any, name: str, item: Any) -> None:
            frame = sys._getframe(1)
            while frame.f_code is assign.__code__ and frame.f_back:  # one may wrap another
                frame = frame.f_back
            if name == self.grad_name and self.monitor.is_theirs(frame.f_code.co_filename):
                item = change(node, SourceLine(frame.f_code.co_filename, frame.f_lineno), item)
            original(node, name, item)

        with replacing(self.engine, "__setattr__", assign):
            yield

    def mending(self) -> Any:
        """Make `=` act as `+=`, in the lines that were found to overwrite a gradient."""

        def added(node: Any, line: SourceLine, grad: Any) -> Any:
            if line not in self.overwriting or not (held := self.grad(node)):
                return grad
            self.replaced.add(self.overwriting[line])
            return grad + held

        return self.intercepting_grads(added)

    @contextmanager
    def seeded_hashes(self, rng: random.Random) -> Iterator[None]:
        """Engines keep nodes in sets, whose order follows addresses. Make it follow the seed."""
        hashes: dict[int, tuple[Any, int]] = {}  # each node is kept, so its id stays its own

        def seeded(node: Any) -> int:
            if id(node) not in hashes:
                hashes[id(node)] = node, rng.getrandbits(30)
            return hashes[id(node)][1]

        is_by_address = self.engine.__hash__ is object.__hash__
        with ExitStack() as stack:
            if is_by_address and not issubclass(self.engine, Value):
                stack.enter_context(replacing(self.engine, "__hash__", seeded))
            yield


@contextmanager
def replacing(owner: Any, name: str, item: Any) -> Iterator[None]:
    """Put the item in a class or a dict of globals, for the length of the block."""
    is_dict = isinstance(owner, dict)
    put = owner.__setitem__ if is_dict else lambda *pair: setattr(owner, *pair)
    before = (owner if is_dict else vars(owner)).get(name, ABSENT)
    put(name, item)
    try:
        yield
    finally:
        if before is not ABSENT:
            put(name, before)
        elif is_dict:
            del owner[name]
        else:
            delattr(owner, name)


def as_number(x: Any) -> float:
    return float(x.item() if hasattr(x, "shape") else x)


def like(old: Any, number: float) -> Any:
    """The number in an array, if the engine keeps its numbers so."""
    if type(old).__name__ != "ndarray":
        return number
    return sys.modules["numpy"].full(old.shape, float(number))


def source_of(function: Any) -> str:
    with suppress(OSError, TypeError):
        return textwrap.dedent(inspect.getsource(function)).rstrip()
    return ""


def is_stub(function: Any) -> bool:
    """Whether its body is only `pass`, `...`, `return None` or `raise NotImplementedError`."""
    code = getattr(function, "__code__", None)
    if code is None:
        return False
    if code.co_names:
        return code.co_names == ("NotImplementedError",) and not has_any(code, "JUMP", "LOAD_FAST")
    return not has_any(code, "LOAD_FAST", "LOAD_DEREF", "BUILD", "MAKE_FUNCTION")


def has_any(code: Any, *parts: str) -> bool:
    return any(part in step.opname for step in dis.get_instructions(code) for part in parts)


def parameters_of(function: Any) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function, annotation_format=Format.STRING).parameters)
    except TypeError, ValueError:
        return {}


def required_arguments(function: Any) -> list[str]:
    return [
        p.name
        for p in parameters_of(function).values()
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
