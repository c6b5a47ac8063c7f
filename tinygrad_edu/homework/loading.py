"""Finding the engine, and the network that is built on it, in what a student hands in."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ..graph.foreign import backward_name
from ..support.files import PathLike
from .containing import quietly
from .importing import Submission
from .slicing import NETWORK
from .sources import SUFFIXES, text_of

MOST_FILES = 500
NOT_WORK = re.compile(r"[.]|__pycache__|__MACOSX|venv$|env$|site-packages|node_modules|build$")
ENGINE_CLASS = re.compile(r"class\s+value\b|def\s+__(add|mul)__", re.IGNORECASE)
NETWORK_CLASS = re.compile(rf"^class\s+({'|'.join(NETWORK)})\b", re.IGNORECASE | re.MULTILINE)


class Origin(NamedTuple):
    """What a loaded class came with."""

    names: dict[str, Any]  # among them, any Neuron, Layer and MLP
    files: set[str]
    remarks: list[str]


ORIGINS: WeakKeyDictionary[type, Origin] = WeakKeyDictionary()


def load_engine(target: PathLike, root: Path | None = None) -> Any:
    """The class in "FILE" or "FILE:CLASS". This runs the file's definitions, in this process."""
    path, name = split_target(target)
    if not path.is_file():
        raise ValueError(f"{path} is not a file")
    path = path.resolve()
    submission = Submission(path.parent, root)
    with quietly():
        module = submission.module(path)
        if name:
            getattr(module, name, None)
        engine = chosen_class(vars(module), name, path, submission)
        names = dict(vars(module))
        for neighbour in networks_beside(path, submission):
            if engine in [x for x in vars(neighbour).values() if isinstance(x, type)]:
                names = vars(neighbour) | names
    ORIGINS[engine] = Origin(names, submission.watch.files, submission.remarks)
    return engine


def split_target(target: PathLike) -> tuple[Path, str]:
    file, _, name = str(target).rpartition(":")
    is_split = file and name.isidentifier() and not Path(target).exists()
    return (Path(file).expanduser(), name) if is_split else (Path(target).expanduser(), "")


def chosen_class(members: dict[str, Any], name: str, path: Path, submission: Submission) -> type:
    classes = {key: item for key, item in members.items() if isinstance(item, type)}
    engines = [key for key, item in classes.items() if backward_name(item)]
    with_ops = [
        key
        for key in engines
        if hasattr(classes[key], "__add__") or hasattr(classes[key], "__mul__")
    ]
    usual = [key for key in classes if key.lower() == "value"]
    likely = usual or with_ops or engines
    likely = [
        key for key in likely if not any(classes[x] in classes[key].__mro__[1:] for x in likely)
    ] or likely
    if not name and (usual or len({classes[key] for key in likely}) == 1):
        name = likely[-1]
    trouble = "".join(f"; {remark}" for remark in submission.remarks[-3:])
    if name not in classes:
        advice = f"; name one of {', '.join(likely)} as {path.name}:CLASS" if likely else ""
        raise ValueError(f"{path.name} has no class {name or 'Value'}{advice}{trouble}")
    engine = classes[name]
    if not (backward := backward_name(engine)):
        raise ValueError(f"the class {name} in {path.name} has no backward() method{trouble}")
    owner = next(base for base in engine.__mro__ if backward in vars(base))
    if owner.__module__ not in [module.__name__ for module in submission.modules.values()]:
        raise ValueError(
            f"the {name} in {path.name} comes from the installed {owner.__module__}, "
            "and not from the files that were handed in"
        )
    return engine


def networks_beside(path: Path, submission: Submission) -> list[Any]:
    """Files that import this one. Any others in the folder may be other students'."""
    found = []
    imports = re.compile(
        rf"^\s*(from|import)\s.*(\b{re.escape(path.stem)}\b|\b{re.escape(path.parent.name)}\b|\. )",
        re.MULTILINE,
    )
    for file in sorted(path.parent.glob("*.py"))[:MOST_FILES]:
        with suppress(ValueError, OSError):
            if (
                file != path
                and NETWORK_CLASS.search(text := text_of(file))
                and imports.search(text)
            ):
                found.append(submission.module(file))
    return found


def engine_files(folder: Path) -> list[Path]:
    """The files under a folder that may hold an engine, the likeliest first."""
    files: list[Path] = []
    pending = [folder]
    for directory in pending:
        for path in sorted(directory.iterdir()):
            if not NOT_WORK.match(path.name):
                (pending if path.is_dir() and not path.is_symlink() else files).append(path)
        if len(files) + len(pending) > 20 * MOST_FILES:
            raise ValueError(f"{folder.name} holds over {20 * MOST_FILES:,} files")
    code = [path for path in files if path.suffix.lower() in SUFFIXES and path.is_file()]
    if not code:
        raise ValueError(f"{folder.name} holds no .py or .ipynb file")
    likely = [path for path in code if ENGINE_CLASS.search(path.read_text("utf-8", "replace"))]
    return sorted(likely or code[:1], key=lambda path: path.suffix != ".py")
