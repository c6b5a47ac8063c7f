"""How many examples a picture or an experiment can afford. It goes by the size of the graph, and
never by a clock, so that every machine gives the same result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine import Value, topological_order
from ..support.examples import Block
from ..support.interrupts import run_with
from ..support.modes import EVALUATING

# Work is counted in ops of the scalar engine, which take about a microsecond each.
PER_CALL = 20
OPAQUE = 500  # a function that makes no graph does not show its work
EDGES_PER_OP = 10  # the products inside a dot are much cheaper than nodes
EDGES_PER_OP_ON_ARRAYS = 2000


def work_for(function: Callable[..., Any], block: Block, is_vectorized: bool = False) -> float:
    """The work of calling the function on one of the block's examples."""
    result = run_with(EVALUATING, True, next, block.each(function))
    outputs = [x for x in np.array(result, dtype=object).flat if isinstance(x, Value)]
    return work_in(topological_order(Value(0.0, outputs)), is_vectorized)


def work_in(graph: list[Value], is_vectorized: bool = False) -> float:
    nodes = [node for node in graph if node.inputs]
    edges = sum(len(node.inputs) for node in nodes)
    if is_vectorized:
        return (edges + EDGES_PER_OP * len(nodes)) / EDGES_PER_OP_ON_ARRAYS
    return (PER_CALL if nodes else OPAQUE) + 2 * len(nodes) + edges / EDGES_PER_OP
