"""A scalar autograd engine and MLP library. Read `engine`, `nn`, `losses`, then `optim`."""

from .engine import Value, topological_order
from .nn import MLP, Layer, Module, Neuron
from .ops import dot, logsumexp, maximum, pick, primitive, softmax, where
from .support.blocks import block

__version__ = "0.3.0"
__all__ = [
    "MLP",
    "Layer",
    "Module",
    "Neuron",
    "Value",
    "block",
    "dot",
    "logsumexp",
    "maximum",
    "pick",
    "primitive",
    "softmax",
    "topological_order",
    "where",
]
