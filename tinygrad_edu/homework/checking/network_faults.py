"""A fault in a network as a result: with the file, a marked line and a picture."""

import inspect
import re
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ..monitor import Attempt, SourceLine
from ..report import Result
from .engine_adapter import source_of
from .hints import hint_for
from .network_adapter import Design, Sizes
from .network_rules import UNCHAINED, Fault
from .right_network import WrongLength


def describe(
    result: Result, design: Design, sizes: Sizes, outcome: Attempt, paths: list[str]
) -> Result:
    """`outcome` has an error, or a Fault as its result. `paths` are those of the weights."""
    fault: Fault | None = outcome.result
    if fault:
        method = design.method(fault.method)
        result.detail, result.hint = fault.seen, fault.likely
        result.place, result.source = line_in(method, fault.pattern), source_of(method)
    else:
        result.detail, result.hint = outcome.failure, hint_for(outcome)
        result.place, result.source = str(outcome.line or ""), source_of(outcome.code)
        if isinstance(outcome.error, WrongLength):
            result.detail = str(outcome.error)
            result.hint = UNCHAINED if design.kind == "mlp" else "each neuron must get all of x"
    result.expression = design.call(sizes)
    result.graph = picture(design.kind, sizes, paths, fault)
    return result


def has_right_sizes(result: Result) -> bool:
    counts = [node["rows"]["Values"] for node in result.graph if node["rows"]]
    return bool(counts) and all(got == right for got, right, _ in counts)


def line_in(method: Any, patterns: str) -> str:
    """A line of its body with the first of these patterns that any line has: the first such line,
    but for a `.data` the last, since an earlier one is more often harmless.
    """
    with suppress(OSError, TypeError):
        lines, first = inspect.getsourcelines(method)
        for pattern in [*patterns.split("|"), r"\w"]:
            body = list(enumerate(lines[1:] or lines, first + (len(lines) > 1)))
            for number, line in body[::-1] if pattern.startswith(r"\.") else body:
                is_prose = line.lstrip().startswith(("#", '"', "'"))
                if re.search(pattern, line) and not is_prose:
                    return str(SourceLine(method.__code__.co_filename, number))
    return ""


def picture(kind: str, sizes: Sizes, paths: list[str], fault: Fault | None) -> list[dict[str, Any]]:
    """A box for each layer of an MLP, each neuron of a Layer, or a Neuron's weights and bias."""
    if kind == "mlp":
        right = [(nin + 1) * nout for nin, nout in pairwise(sizes)]
    else:
        right = [sizes[0] + 1] * sizes[1] if kind == "layer" else [sizes[0], 1]
    groups = defaultdict(list)
    for path in paths:
        end = r"\[|$" if kind == "neuron" else r"(?<=\])|\.|$"
        groups[re.split(end, path, maxsplit=1)[0]].append(path)
    found = sorted(groups.items(), key=lambda pair: -len(pair[1]) if kind == "neuron" else 0)
    nodes: list[dict[str, Any]] = [{"title": f"x, {sizes[0]} inputs", "inputs": [], "rows": {}}]
    for i, count in enumerate(right):
        usual = {"mlp": f"layer {i}", "layer": f"neuron {i}"}.get(kind, "bias" if i else "weights")
        title, held = found[i] if i < len(found) else (usual, [])
        rows = {
            "Values": [str(len(held)) if paths else "", str(count), not paths or len(held) == count]
        }
        if fault and fault.what:
            good = len(set(held).difference(fault.lacking))
            rows[fault.what] = [str(good), str(count), good == count]
        nodes.append({"title": title, "inputs": [i if kind == "mlp" else 0], "rows": rows})
    last = [len(right)] if kind == "mlp" else list(range(1, len(nodes)))
    nodes.append({"title": "output", "inputs": last, "rows": {}})
    wrong = [node for node in nodes if not all(row[2] for row in node["rows"].values())]
    for node in nodes:
        node["is_first_wrong"] = node is (wrong or nodes[-1:])[0]
    return nodes
