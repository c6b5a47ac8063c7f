"""One BLAS thread for matrix products that are too small to gain from more.

Threads wait for each other at the end of every product. If another process takes a core, as a
browser does, each wait lasts a whole time slice, and training runs several times slower.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from .interrupts import SharedSetting

# BLAS splits a product among threads from so many multiplications, or a dot from this length.
SPLITS_PRODUCTS, SPLITS_DOTS = 200_000, 10_000
THREADS_PAY = 20_000_000  # multiplications in one product
USUAL: dict[Any, int] = {}  # each library's own number of threads, while it is limited


@cache
def libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def limit() -> None:
    for library in libraries():
        if USUAL.setdefault(library, library.num_threads) != 1:
            library.set_num_threads(1)


def put_back() -> None:
    for library, count in list(USUAL.items()):
        if count != 1:
            library.set_num_threads(count)
        del USUAL[library]


ONE_THREAD = SharedSetting(limit, put_back)


def with_threads_for[T](product: int, longest: int, job: Callable[[], T]) -> T:
    """Run a job, given the multiplications in its largest product, and its longest vector."""
    is_split = product > SPLITS_PRODUCTS or longest > SPLITS_DOTS
    if is_split and product < THREADS_PAY and sys.platform != "emscripten":
        return ONE_THREAD.during(job)
    return job()
