"""Running someone else's engine: quietly, for a limited time, and leaving no files behind."""

from __future__ import annotations

import _thread
import io
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

LOAD_SECONDS = 5.0


class TooSlow(BaseException):
    """No Exception, so that the engine's own `except Exception` lets it through."""


class Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def contained(seconds: float) -> Iterator[None]:
    """No output, no input and no .pyc files. On the main thread, TooSlow ends an endless loop."""
    expired = threading.Event()

    def ring() -> None:
        expired.set()
        if hasattr(signal, "pthread_kill"):  # this also wakes a sleep
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()

    def interrupted(*_: object) -> None:
        raise TooSlow if expired.is_set() else KeyboardInterrupt

    timer = threading.Timer(seconds, ring)
    is_main = threading.current_thread() is threading.main_thread()
    if is_main:
        handler = signal.signal(signal.SIGINT, interrupted)
        timer.start()
    saved = sys.stdin, sys.dont_write_bytecode
    sys.stdin, sys.dont_write_bytecode = io.StringIO(), True
    try:
        with redirect_stdout(Discard()), redirect_stderr(Discard()):
            yield
    finally:
        timer.cancel()
        sys.stdin, sys.dont_write_bytecode = saved
        if is_main:
            signal.signal(signal.SIGINT, handler)


def load_engine(target: str | Path) -> Any:
    """The class named by "FILE" or "FILE:CLASS". Loading runs the file."""
    file, _, name = str(target).rpartition(":")
    if not (file and name.isidentifier()):
        file, name = str(target), ""
    path = Path(file)
    if not path.is_file():
        raise ValueError(f"{path} is not a file")
    if path.suffix == ".ipynb":
        raise ValueError(f"{path} is a notebook; save the engine's class in a .py file")
    members = vars(run_file(path))
    engines = [k for k, v in members.items() if isinstance(v, type) and hasattr(v, "backward")]
    name = name or (engines[0] if len(engines) == 1 else "Value")
    if not isinstance(members.get(name), type):
        found = f"; name one of {', '.join(engines)} as {path.name}:CLASS" if engines else ""
        raise ValueError(f"{path} has no class {name}{found}")
    if name not in engines:
        raise ValueError(f"the class {name} in {path} has no backward() method")
    return members[name]


def run_file(path: Path) -> ModuleType:
    module = ModuleType("engine_under_test")
    module.__file__ = str(path)
    module.__path__ = [str(path.resolve().parent)]  # so that `from .ops import ...` works
    module.__package__ = module.__name__
    sys.modules[module.__name__] = module  # dataclasses look for their module here
    sys.path.insert(0, module.__path__[0])
    try:
        with contained(LOAD_SECONDS):
            exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except TooSlow:
        raise ValueError(
            f"{path} was still running after {LOAD_SECONDS:g} s; "
            'put its experiments under `if __name__ == "__main__":`'
        ) from None
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f", line {lines[-1]}" if lines else ""
        raise ValueError(f"{path}{place}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(module.__path__[0])
    return module
