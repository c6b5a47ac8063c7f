"""Clean-up that Ctrl-C cannot cut short."""

from __future__ import annotations

import contextvars
import signal
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def and_surely(job: Callable[[], T], clean_up: Callable[[], None]) -> T:
    """Run the job, then the whole of `clean_up`, which must be safe to run twice."""
    is_clean = False
    try:
        try:
            return job()
        finally:
            clean_up()
            is_clean = True
    finally:
        if not is_clean:  # Ctrl-C came in the middle
            without_interrupts(clean_up)


def without_interrupts(job: Callable[[], None]) -> None:
    is_main = threading.current_thread() is threading.main_thread()
    handler: Any = signal.getsignal(signal.SIGINT)
    if not is_main or handler is None:
        return job()
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        job()
    finally:
        signal.signal(signal.SIGINT, handler)


def isolated(function: Callable[P, T]) -> Callable[P, T]:
    """Ctrl-C can land between a `with` and its exit. NumPy's error state must not stay set."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return contextvars.copy_context().run(function, *args, **kwargs)

    return call
