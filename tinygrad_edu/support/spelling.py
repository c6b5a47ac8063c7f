"""How an op is spelt in a formula."""

from collections.abc import Sequence

BETWEEN = "+", "-", "*", "/", "**", "<", "<=", ">", ">=", "==", "!=", "&", "|"


def spell(op: str, operands: Sequence[str]) -> str:
    """An op applied to operands, as a formula: "a + b", "x**2", "tanh(x)"."""
    if op == "neg":
        return f"-{bracket(operands[0])}"
    if op.startswith("**") and len(operands) == 1:
        return bracket(operands[0]) + op
    if op in BETWEEN and len(operands) > 1:
        return f" {op} ".join(map(bracket, operands))
    return f"{op}({', '.join(operands)})"


def bracket(formula: str) -> str:
    """The formula, in brackets unless it is a name, an unsigned number or a call."""
    depth = 0
    for position, letter in enumerate(formula):
        depth += (letter in "([") - (letter in ")]")
        if depth == 0 and (letter in " *" or (letter == "-" and position == 0)):
            return f"({formula})"
    return formula
