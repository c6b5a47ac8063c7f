"""A typed expression as a graph. It is parsed with `ast`, and never run as Python."""

from __future__ import annotations

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from ..engine import Value, leaf
from ..graph import rules

MAX_LENGTH, MAX_DEPTH, MAX_TERMS = 2000, 100, 400
FUNCTIONS = [*rules.FUNCTIONS, "abs"]
OPERATORS: dict[type, Callable[[Any, Any], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
PASTED = str.maketrans({"−": "-", "×": "*", "·": "*", "÷": "/", "\xa0": " "})  # as from slides


def build_graph(words: list[str]) -> Value:
    """The graph of an expression, given as the first word, with NAME=NUMBER as the others."""
    if not words or not words[0].strip():
        raise ValueError('expected an expression and its variables, such as "x*y + 1" x=2 y=3')
    text, *assignments = (word.translate(PASTED) for word in words)
    variables: dict[str, Value] = {}
    for assignment in assignments:
        name, number = read_variable(assignment)
        if name in variables:
            raise ValueError(f"{name} is given twice")
        variables[name] = Value(number, label=name)
    for statement in (statements := parse(text)):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=formula):
                result = variables[name] = evaluate(formula, variables)
                if not result.label:
                    result.label, result.role = name, "input"
            case ast.Expr(value=formula) if statement is statements[-1]:
                result = evaluate(formula, variables)
            case _:
                raise ValueError("each statement but the last must be NAME = EXPRESSION")
    return result


def read_variable(assignment: str) -> tuple[str, float]:
    name, _, text = assignment.partition("=")
    name = unicodedata.normalize("NFKC", name.strip())  # as Python does to the expression's names
    try:
        if name.isidentifier() and math.isfinite(number := float(text)):
            return name, number
    except ValueError:
        pass
    raise ValueError(
        f"expected NAME=NUMBER with no spaces, such as x=1.5, got {assignment[:40]!r} "
        "(and put the expression in quotes)"
    )


def parse(text: str) -> list[ast.stmt]:
    if len(text) > MAX_LENGTH:
        raise ValueError(
            f"the expression has {len(text):,} characters; the limit is {MAX_LENGTH:,}"
        )
    if "^" in text:
        raise ValueError("write a power as x**2, not x^2")
    try:
        tree = ast.parse("\n".join(line.strip() for line in text.strip().splitlines()))
    except SyntaxError as error:
        hint = "; write a product as 2*x" if re.search(r"\b\d+ ?[a-z(]", text) else ""
        raise ValueError(f"syntax error at column {error.offset or 1}: {error.msg}{hint}") from None
    except (RecursionError, MemoryError):
        raise ValueError(f"the expression is nested over {MAX_DEPTH} deep") from None
    terms = (ast.Name, ast.Constant, ast.BinOp, ast.UnaryOp)
    if sum(isinstance(node, terms) for node in ast.walk(tree)) > MAX_TERMS:
        raise ValueError(f"the expression has over {MAX_TERMS} numbers, names and operators")
    if not tree.body:
        raise ValueError("the expression is empty")
    return tree.body


def evaluate(node: ast.expr, variables: dict[str, Value], depth: int = 0) -> Value:
    if depth > MAX_DEPTH:
        raise ValueError(f"the expression is nested over {MAX_DEPTH} deep")

    def part(child: ast.expr) -> Value:
        return evaluate(child, variables, depth + 1)

    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return leaf(number, "constant")
        case ast.Name(id=name):
            if name not in variables:
                raise ValueError(f"the variable {name} has no value; add one, such as {name}=1.5")
            return variables[name]
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return part(operand)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            x = part(operand)
            return leaf(-x.data, "constant") if x.role == "constant" else -x
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            a, b = part(left), part(right)
            is_fixed_power = isinstance(op, ast.Pow) and b.role == "constant"
            return OPERATORS[type(op)](a, b.data if is_fixed_power else b)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            if name not in FUNCTIONS:
                raise ValueError(f"unknown function {name}; there are {', '.join(FUNCTIONS)}")
            if len(arguments) != 1 or keywords:
                raise ValueError(f"{name} takes exactly one argument")
            x = part(arguments[0])
            return abs(x) if name == "abs" else getattr(x, name)()
    raise ValueError(
        f"cannot use {ast.unparse(node)[:40]!r}: "
        "an expression has only numbers, variables, + - * / ** and functions such as tanh(x)"
    )
