"""The engine under test: what it calls things, and how to work around its known faults."""

from __future__ import annotations

import inspect
import random
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..engine import Value
from ..graph import foreign
from .containing import Watch, is_cell


class Subject:
    def __init__(self, engine: Any, files: set[str]) -> None:
        if not isinstance(engine, type) or not (backward := foreign.backward_name(engine)):
            raise TypeError(f"expected a class with a backward() method, got {engine!r:.60}")
        self.engine: Any = engine
        self.backward_name, self.watch = backward, Watch()
        methods = [item for base in engine.__mro__ for item in vars(base).values()]
        self.watch.files = files | {
            f.__code__.co_filename for f in methods if inspect.isfunction(f)
        }
        self.first = self.watch.attempt(lambda: engine(1.25))
        self.data_name = foreign.data_name(self.first.result, 1.25) or "data"
        self.grad_name = foreign.grad_name(self.first.result) or "grad"
        # Once a fault is reported, these keep it from spoiling the other checks.
        self.needs_zeroing = self.needs_seed = self.needs_driver = False

    @property
    def title(self) -> str:
        code = getattr(inspect.unwrap(getattr(self.engine, self.backward_name)), "__code__", None)
        first = getattr(self.engine.__init__, "__code__", code)
        file = Path(first.co_filename if first else "<")
        place = "" if is_cell(file) else f" in {file.parent.name}/{file.name}"
        return f"the class {self.engine.__name__}{place}"

    @property
    def assumptions(self) -> list[str]:
        pairs = (
            ("data", self.data_name),
            ("grad", self.grad_name),
            ("backward()", f"{self.backward_name}()"),
        )
        found = [f".{theirs} is your {usual}" for usual, theirs in pairs if usual != theirs]
        return [f"Assumed that {' and '.join(found)}."] if found else []

    def data(self, node: Any) -> Any:
        return getattr(node, self.data_name)

    def grad(self, node: Any) -> float:
        grad = getattr(node, self.grad_name, None)
        return float(
            self.data(grad) if isinstance(grad, self.engine) else 0.0 if grad is None else grad
        )

    def set_data(self, node: Any, number: float) -> None:
        setattr(node, self.data_name, number)

    def set_grad(self, node: Any, grad: float) -> None:
        setattr(node, self.grad_name, grad)

    def backward(self, root: Any) -> None:
        nodes = foreign.nodes_behind(root) if self.needs_zeroing or self.needs_driver else []
        for node in nodes if self.needs_zeroing else ():
            self.set_grad(node, 0.0)
        if self.needs_seed or self.needs_driver:
            self.set_grad(root, 1.0)
        if self.needs_driver:
            for node in reversed(nodes):
                self.own_step(node)()
        else:
            method = getattr(root, self.backward_name)
            method(*[1.0] * len(required_arguments(method)))

    def own_step(self, node: Any) -> Callable[[], Any]:
        """The chain rule at one node, in an engine that keeps it as a function."""
        held = foreign.attributes(self.first.result).items()
        name = next((name for name, item in held if inspect.isroutine(item)), "_backward")
        return getattr(node, name, lambda: None)

    def source(self, method: str, owner: Any = None) -> str:
        """Of the engine's method, or of another class's."""
        with suppress(OSError, TypeError, AttributeError):
            return textwrap.dedent(
                inspect.getsource(getattr(owner or self.engine, method))
            ).rstrip()
        return ""

    @contextmanager
    def seeded_hashes(self, rng: random.Random) -> Iterator[None]:
        """Engines keep nodes in sets, whose order follows addresses. Make it follow the seed."""
        hashes: dict[int, tuple[Any, int]] = {}  # each node is kept, so its id stays its own

        def seeded(node: Any) -> int:
            if id(node) not in hashes:
                hashes[id(node)] = node, rng.getrandbits(30)
            return hashes[id(node)][1]

        engine, own = self.engine, vars(self.engine).get("__hash__")
        if not issubclass(engine, Value) and engine.__hash__ is object.__hash__:
            with suppress(TypeError):
                engine.__hash__ = seeded
        try:
            yield
        finally:
            if engine.__hash__ is seeded:
                setattr(engine, "__hash__", own) if own else delattr(engine, "__hash__")


def required_arguments(function: Any) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        p.name
        for p in parameters
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
