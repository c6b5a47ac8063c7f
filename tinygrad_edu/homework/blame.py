"""One mistake can fail many checks. This keeps the failure at its root, and excuses the others."""

from __future__ import annotations

from collections import Counter
from types import CodeType
from typing import Any

from .operations import Finding
from .report import Result


def excuse(finding: Finding, root: Result) -> None:
    name = finding.result.name.split(
        " of " if finding.aspect in ("values", "derivative") else " in "
    )[-1]
    finding.result = Result(
        finding.result.id, name, "skipped", f"it rests on {root.id}", cause=root.id
    )


def find_roots(engine: Any, findings: list[Finding], order: Result | None) -> None:
    """`order` is a fault in backward() that could not be worked around, if there is one."""
    failed = [f for f in findings if f.result.status == "wrong"]
    codes = method_codes(engine, findings)
    roots: dict[int, Finding] = {}
    for finding in failed:
        assert finding.attempt
        called = {codes[code] for code in finding.attempt.calls if code in codes}
        for other in failed:
            # A right derivative cannot be built on a wrong one, but a right value can.
            is_able = other.is_forward or not finding.is_forward
            is_below = other.methods != finding.methods and not called.isdisjoint(other.methods)
            if other.aspect == "number" and finding.aspect != "number":
                is_below &= other.is_forward == finding.is_forward and not set(
                    finding.methods
                ) & set(other.methods)
            if other.result.id == "op.pow_value":
                is_below &= finding.result.id == "number.pow"
            if (
                other is not finding
                and is_able
                and is_below
                and roots.get(id(other)) is not finding
            ):
                roots[id(finding)] = other
                break
        else:
            if order and called - set(finding.methods) and not finding.is_forward:
                excuse(finding, order)
    for finding in failed:
        if id(finding) not in roots and (first := sharing_a_line(finding, findings, roots)):
            roots[id(finding)] = first
    for finding in failed:
        root, seen = finding, {id(finding)}
        while id(root) in roots and id(roots[id(root)]) not in seen:
            seen.add(id(root := roots[id(root)]))
        if root is not finding and id(root) not in roots:
            excuse(finding, root.result)


def sharing_a_line(
    finding: Finding, findings: list[Finding], roots: dict[int, Finding]
) -> Finding | None:
    """The first op that fails alike at the same line, as in a helper that no op gets through."""
    through = [
        f for f in findings if finding.line and f.line == finding.line and id(f) not in roots
    ]
    alike = [f for f in through if f.aspect == finding.aspect and f.result.status == "wrong"]
    is_helper = not any(f.result.status == "ok" and f.result.id.startswith("op.") for f in through)
    if finding.aspect == "same input twice":  # an op of one input cannot show this
        is_helper = True
    if finding.aspect == "derivative":
        is_helper &= len(alike) > 2 and len({f.result.hint for f in alike}) == 1
    return alike[0] if is_helper and alike and alike[0] is not finding else None


def method_codes(engine: Any, findings: list[Finding]) -> dict[CodeType, str]:
    """Each method by its code. Methods that one factory made share theirs, and are left out."""
    names = dict.fromkeys(name for finding in findings for name in finding.methods)
    functions: dict[Any, str] = {}
    for name in names:
        functions.setdefault(getattr(engine, name, None), name)  # __radd__ may be __add__ itself
    pairs = [(f.__code__, name) for f, name in functions.items() if hasattr(f, "__code__")]
    counts = Counter(code for code, _ in pairs)
    return {code: name for code, name in pairs if counts[code] == 1}
