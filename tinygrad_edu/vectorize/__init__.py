"""Scalar code at array speed: trace one example on the engine, then replay it on whole batches.

`purity` says whether one trace can stand for every example. `trace` takes it with `standins`, and
gets each op's calculus from `formulas`. `fuse` and `groups` find the nodes that can go together,
and `layout` gives them their rows. `kernels` turns each group into the NumPy calls of a `program`.
`plan` holds the result, and `plan_cache` keeps plans until a `watch` sees the code change.
"""

from .stop import NotVectorizable

__all__ = ["NotVectorizable"]
