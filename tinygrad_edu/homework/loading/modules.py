"""A submission's modules. They import one another, never an installed namesake."""

import builtins
import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from ..monitor import Monitor
from .script import PLAIN, PREFIX, Script
from .sources import text_of

SERIALS = itertools.count()


class Modules:
    """`files` are all that the student handed in, if that is known, and `root` is their folder."""

    def __init__(self, root: Path, files: Sequence[Path] = ()) -> None:
        self.root, self.files = root, files
        self.scripts: dict[Path, Script] = {}
        self.monitor = Monitor(set())

    def module(self, path: Path) -> ModuleType:
        """For a file, or for a folder as a package."""
        if path.name == "__init__.py":
            path = path.parent
        if path.is_file() and path.with_name("__init__.py").is_file():
            self.module(path.parent)  # as in Python, a package comes before its modules
        if path not in self.scripts:
            module = ModuleType(f"{PREFIX}{next(SERIALS)}")
            sys.modules[module.__name__] = module  # dataclasses look for their module here
            file = path / "__init__.py" if path.is_dir() else path
            module.__file__ = str(file)
            script = self.scripts[path] = Script(module, self.monitor, self.import_)

            def is_library(name: str, wanted: list[str], level: int) -> bool:
                is_plain = level > 0 or name.partition(".")[0] in PLAIN
                return not is_plain and not self.locate(name, file, level, wanted)

            try:
                if file.is_file():
                    script.run(file, is_library)
            except (ValueError, OSError) as error:
                script.problems.append(str(error))
        return self.scripts[path].module

    def locate(self, name: str, file: Path, level: int, wanted: Sequence[str]) -> Path | None:
        """Where the submission has this module, if it has."""
        parts = name.split(".") if name else []
        if level:
            found = inside(file.parents[min(level, len(file.parents)) - 1], parts)
            return found if found and (not self.files or found.is_relative_to(self.root)) else None
        if parts[0] in sys.stdlib_module_names:
            return None
        packages = [folder for folder in file.parents if folder.name == parts[0]]
        for base in [file.parent, self.root, self.root / "src", *(x.parent for x in packages)]:
            if (found := inside(base, parts)) and found != file:
                return found
        # Files move when they are handed in: `micrograd.engine` is then any engine.py of theirs.
        nearby = [file.with_name(f"{parts[-1]}.py")] if len(parts) > 1 else []
        for found in [*nearby, *(x for x in self.files if x.name == f"{parts[-1]}.py")]:
            if found != file and found.is_file() and defines_all(found, wanted):
                return found
        return None

    def import_(
        self,
        name: str,
        scope: Any = None,
        _: Any = None,
        wanted: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        file, wanted = Path((scope or {}).get("__file__", self.root / "_")), wanted or ()
        path = self.locate(name, file, level, wanted)
        if path is None and level:
            raise ImportError(f"there is no {name}.py beside {file.name}")
        if path is None:
            self.monitor.heartbeat(True)
            try:
                return builtins.__import__(name, None, None, wanted)
            finally:
                self.monitor.heartbeat(False)
        module = self.module(path)
        for child in wanted if path.is_dir() else ():
            if child not in vars(module) and (found := inside(path, [child])):
                setattr(module, child, self.module(found))
        for importer in self.scripts.values() if "*" in wanted else ():
            if importer.names is scope:
                self.scripts[path].share_with(importer)
        for part in [] if wanted else name.split(".")[:0:-1]:  # `import a.b` gives a, holding b
            path, inner = path.parent, module
            setattr(module := self.module(path), part, inner)
        return module


def inside(base: Path, parts: list[str]) -> Path | None:
    path = base.joinpath(*parts)
    if parts and (file := path.with_name(f"{path.name}.py")).is_file():
        return file
    return path if path.is_dir() and next(path.glob("*.py"), None) else None


def defines_all(file: Path, names: Sequence[str]) -> bool:
    text = text_of(file)
    return all(x == "*" or f"class {x}" in text or f"def {x}" in text for x in names)
