"""A typed expression as a graph. It is parsed with `ast`, and never run as Python."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from .. import losses, ops
from ..engine import Operand, Value, leaf
from . import rules

MAX_LENGTH, MAX_DEPTH, MAX_TERMS = 2000, 100, 400
FUNCTIONS = [*rules.FUNCTIONS, "abs"]
# Functions of several numbers, with an example of each. Their names are free for variables too.
OF_SEVERAL: dict[str, tuple[Callable[..., Value], str]] = {
    "max": (ops.maximum, "max(a, b)"),
    "min": (lambda *xs: -ops.maximum([-x for x in ops.as_values(flat(xs))]), "min(a, b)"),
    "dot": (ops.dot, "dot([w1, w2], [x1, x2])"),
    "logsumexp": (lambda *xs: ops.logsumexp(flat(xs)), "logsumexp([a, b])"),
    **{name: (getattr(losses, name), f"{name}(output, y)") for name in losses.__all__},
    "cross_entropy": (losses.cross_entropy, "cross_entropy([a, b, c], 2)"),
}
ALL_FUNCTIONS = [*FUNCTIONS, *OF_SEVERAL]
CONSTANTS = {"e": math.e, "pi": math.pi, "π": math.pi}  # unless they are given a value
OPERATORS: dict[type, Callable[[Any, Any], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
PASTED = str.maketrans({"−": "-", "×": "*", "·": "*", "÷": "/", "\xa0": " "})  # as from slides
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


def build_graph(words: list[str]) -> Value:
    """The graph of an expression, given as the first word, with NAME=NUMBER as the others."""
    return graph_of(*read_words(words))


def read_words(words: list[str]) -> tuple[str, dict[str, float]]:
    if not words or not words[0].strip():
        raise ValueError('expected an expression and its variables, such as "x*y + 1" x=2 y=3')
    numbers: dict[str, float] = {}
    for name, number in map(read_variable, words[1:]):
        if plain(name) in map(plain, numbers):
            raise ValueError(f"{name} is given twice")
        numbers[name] = number
    return words[0], numbers


def plain(text: str) -> str:
    """As Python can read it: θ₁ becomes θ1, and x² becomes x**2."""
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda found: "**" + found[0].translate(SUPERSCRIPTS), text)
    return unicodedata.normalize("NFKC", text.translate(PASTED))


def spellings(text: str) -> dict[str, str]:
    """Each name as it was typed, by its plain form."""
    return {plain(name): name for name in re.findall(r"[^\W⁰¹²³⁴⁵⁶⁷⁸⁹]+", text)}


def free_names(text: str, given: Iterable[str] = ()) -> list[str]:
    """The variables that the expression needs, in the order of their first use.

    `e` and `pi` are among them only if they are `given`.
    """
    found, known = {}, {*FUNCTIONS, *(CONSTANTS.keys() - map(plain, given))}
    for statement in parse(plain(text)):
        called = [node.func for node in ast.walk(statement) if isinstance(node, ast.Call)]
        names = [x for x in ast.walk(statement) if isinstance(x, ast.Name) and x not in called]
        for node in sorted(names, key=lambda node: node.col_offset):
            if isinstance(node.ctx, ast.Load) and node.id not in known:
                found[node.id] = spellings(text).get(node.id, node.id)
        known.update(node.id for node in names)
    return list(found.values())


def graph_of(text: str, inputs: Mapping[str, Operand]) -> Value:
    variables = {
        plain(name): x if isinstance(x, Value) else Value(x, label=name)
        for name, x in inputs.items()
    }
    for statement in (statements := parse(plain(text))):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=formula):
                result = variables[name] = evaluate(formula, variables)
                if not result.label:
                    result.label, result.role = spellings(text).get(name, name), "input"
            case ast.Expr(value=formula) if statement is statements[-1]:
                result = evaluate(formula, variables)
            case _:
                raise ValueError("each statement but the last must be NAME = EXPRESSION")
    return result


def flat(arguments: tuple[Any, ...]) -> Any:
    """So that min(a, b) and min([a, b]) are the same."""
    return arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list) else arguments


def read_variable(assignment: str) -> tuple[str, float]:
    name, _, text = assignment.partition("=")
    name, text = name.strip(), text.translate(PASTED)
    try:
        if plain(name).isidentifier() and math.isfinite(number := float(text)):
            return name, number
    except ValueError:
        pass
    raise ValueError(
        f"expected NAME=NUMBER with no spaces, such as x=1.5, got {assignment[:40]!r} "
        "(and put the expression in quotes)"
    )


@lru_cache(maxsize=8)  # a gradient check builds one expression many times
def parse(text: str) -> list[ast.stmt]:
    if len(text) > MAX_LENGTH:
        raise ValueError(
            f"the expression has {len(text):,} characters; the limit is {MAX_LENGTH:,}"
        )
    if "^" in text:
        raise ValueError("write a power as x**2, not x^2")
    if definition := re.match(r"\s*\w+\([\w\s,]*\)\s*=\s*(.+)", text):
        raise ValueError(f"write only the right-hand side: {definition[1][:40]}")
    try:
        tree = ast.parse("\n".join(line.strip() for line in text.strip().splitlines()))
    except SyntaxError as error:
        hint = "; write a product as 2*x" if re.search(r"\b\d+ ?[a-z(]", text) else ""
        raise ValueError(f"syntax error at column {error.offset or 1}: {error.msg}{hint}") from None
    except RecursionError, MemoryError:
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
        case ast.Name(id=name) if name in CONSTANTS and name not in variables:
            return leaf(CONSTANTS[name], "constant")
        case ast.Name(id=name) if name in FUNCTIONS and name not in variables:
            raise ValueError(f"{name} is a function, and needs an argument, as in {name}(x)")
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
            result = OPERATORS[type(op)](a, b.data if is_fixed_power else b)
            return leaf(result.data, "constant") if a.role == b.role == "constant" else result
        case ast.Call(func=factor, args=[other]) if not isinstance(factor, ast.Name):
            product = ast.unparse(ast.BinOp(factor, ast.Mult(), other))
            raise ValueError(f"write a product with *, as in {product[:40]}")
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in OF_SEVERAL:
            given = [
                [*map(part, x.elts)] if isinstance(x, (ast.List, ast.Tuple)) else part(x)
                for x in arguments
            ]
            function, example = OF_SEVERAL[name]
            try:
                return function(*given)
            except TypeError:
                raise ValueError(f"write {name} as in {example}") from None
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            if name in OF_SEVERAL:
                raise ValueError(f"write {name} as in {OF_SEVERAL[name][1]}")
            if name not in FUNCTIONS:
                product = f"For a product, write {name}*(...). " if len(name) < 3 else ""
                product = "The natural logarithm is log. " if name == "ln" else product
                raise ValueError(
                    f"unknown function {name}. {product}There are {', '.join(ALL_FUNCTIONS)}"
                )
            if len(arguments) != 1 or keywords:
                raise ValueError(f"{name} takes exactly one argument")
            x = part(arguments[0])
            return abs(x) if name == "abs" else getattr(x, name)()
    raise ValueError(
        f"cannot use {ast.unparse(node)[:40]!r}: "
        "an expression has only numbers, variables, + - * / ** and functions such as tanh(x)"
    )
