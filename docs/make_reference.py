"""Write reference.md from the signatures and docstrings of the public names."""

import inspect
import re
from annotationlib import Format
from importlib import import_module
from pathlib import Path

MODULES = [
    *(
        "",
        ".losses",
        ".optim",
        ".layers",
        ".arrays",
        ".train",
        ".functional",
        ".datasets",
        ".viz",
        ".check",
    ),
    *(".check.strategies", ".checkpoint", ".interop", ".baselines", ".homework"),
]
OPERATORS = "__add__", "__sub__", "__mul__", "__truediv__", "__pow__", "__neg__", "__abs__"
INTRODUCTION = """# Reference

Every public name, from its docstring; `help(name)` shows the same. Each is imported from the module
in its heading. The examples assume those imports, and `import numpy as np`. See also
[Rules and limits](limits.md).
"""


def public_names():
    for suffix in MODULES:
        module = import_module(f"tinygrad_edu{suffix}")
        yield module.__name__, {name: getattr(module, name) for name in module.__all__}


def methods_of(item):
    """Those of the core's classes, and the estimators' `fit` and its kin."""
    if not inspect.isclass(item):
        return []
    names = [*vars(item), "train", "eval"] if item.__name__ == "Module" else list(vars(item))
    if item.__name__ not in ("Value", "Module", "Optimizer"):
        names = ["fit", "predict", "decision_function", "score"] if hasattr(item, "fit") else []
    methods = [(name, getattr(item, name)) for name in names if name[0] != "_" or name in OPERATORS]
    return [(name, method) for name, method in methods if inspect.isfunction(method)]


def signature(item):
    if inspect.isclass(item) and (issubclass(item, BaseException) or item.__name__ == "Module"):
        return ""
    parameters = [
        p.replace(annotation=p.empty)
        for p in inspect.signature(item, annotation_format=Format.STRING).parameters.values()
        if p.name != "self"
    ]
    text = str(inspect.Signature(parameters))
    return re.sub(r"<(?:function|class) '?(?:\w+\.)*(\w+)[^>]*>", r"\1", text)


def paragraph(text):
    if text.startswith(">>>"):
        return f"```pycon\n{text}\n```"
    is_table = re.match(r"\w+  +\S|\w+ \S.*\n\w+  +\S", text)
    return f"```text\n{text}\n```" if is_table else text


def entry(name, item):
    parts = [f"### `{name}{signature(item)}`", *map(paragraph, inspect.getdoc(item).split("\n\n"))]
    rows = [
        f"- `{name}{signature(method)}`: {' '.join(inspect.getdoc(method).split())}"
        for name, method in methods_of(item)
    ]
    return "\n\n".join([*parts, "\n".join(rows)] if rows else parts)


def page():
    parts = [INTRODUCTION.strip()]
    for module, names in public_names():
        parts += [f"## {module}", *(entry(name, item) for name, item in names.items())]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), encoding="utf-8")
