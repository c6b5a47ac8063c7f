"""Scalar code at array speed: trace one example on the engine, then replay it on whole batches.

Read `unknown` and `trace`, then `plan` and `operands`, then `trainer`.
"""

from .unknown import NotVectorizable

__all__ = ["NotVectorizable"]
