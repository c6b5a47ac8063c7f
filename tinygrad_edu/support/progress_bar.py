"""A progress bar, where someone is there to watch it."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any


def progress_bar(
    length: int, unit: str, wanted: bool | None, delay: float = 0
) -> AbstractContextManager[Any]:
    """If `wanted` is None, it shows in terminals and notebooks, after `delay` seconds."""
    delay = delay if wanted is None else 0
    if wanted is None:
        shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        wanted = hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
    if not wanted:
        return nullcontext()
    from tqdm import tqdm  # the text bar works in notebooks too, and needs no widgets

    return tqdm(total=length, unit=unit, delay=delay)
