"""The lab as a static site, where this package runs in the browser under Pyodide."""

import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

from ..support.files import PACKAGE, PathLike, write_file
from .page import ASSETS, TITLE, lab_page

RUNTIME = "lab-runtime"
FROM_NPM, FROM_PIP = ["pyodide@314.0.8", "@viz-js/viz@3.32.0"], ["numpy==2.6.0", "graphviz==0.21"]
FOR_PYODIDE = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]
SHA256 = {
    "pyodide": "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    "viz-js": "3b4da1ff3e75c50ab5c6cb80797676fbf4f7df9cf5bee808ac2aaa29a927d00b",
    "numpy": "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    "graphviz": "54f33de9f4f911d7e84e4191749cac8cc5653f815b06738c54db9a15ab8b1e42",
}
PYODIDE_FILES = "pyodide.mjs pyodide.asm.mjs pyodide.asm.wasm python_stdlib.zip pyodide-lock.json"
NOT_NEEDED = "homework", "cli", "licences"  # in a browser


def export(folder: PathLike) -> Path:
    """Write index.html and a folder beside it. Nothing is written until all is fetched."""
    index = Path(folder).expanduser() / "index.html"
    if index.exists() and f"<title>{TITLE}</title>".encode() not in index.read_bytes():
        raise FileExistsError(f"{index} is not a lab, and would be lost; choose another folder")
    files = runtimes() | {
        name: (ASSETS / name).read_bytes() for name in ("worker.js", "NOTICE.txt")
    }
    files |= {f"licences/{x.name}": x.read_bytes() for x in sorted(ASSETS.glob("licences/*"))}
    files["tinygrad_edu.zip"] = own_source()
    for name, content in files.items():
        write_file(index.with_name(RUNTIME) / name, content)
    version = hashlib.sha256(b"".join(files.values())).hexdigest()[:12]  # to get past caches
    sizes = {name: len(content) for name, content in files.items()}
    write_file(index, lab_page({"worker": f"{RUNTIME}/worker.js?{version}", "sizes": sizes}))
    return index


def runtimes() -> dict[str, bytes]:
    npm = shutil.which("npm")
    if npm is None:
        raise RuntimeError(
            "the export fetches Pyodide with npm, which is not on PATH; install Node.js 26"
        )
    with tempfile.TemporaryDirectory() as folder:
        fetch("npm", [npm, "pack", "--ignore-scripts", *FROM_NPM], folder)
        wheels = ["--no-deps", "--only-binary", ":all:", *FOR_PYODIDE, *FROM_PIP]
        fetch("pip", [*pip_command(), "download", "--dest", ".", *wheels], folder)
        return {
            **members(verified(folder, "pyodide"), PYODIDE_FILES.split()),
            **members(verified(folder, "viz-js"), ["dist/viz.js"]),
            **{f"{name}.zip": verified(folder, name) for name in ("numpy", "graphviz")},
        }


def pip_command() -> list[str]:
    """An environment that uv or pipx has made may have no pip of its own."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if uv := shutil.which("uv"):
        return [uv, "tool", "run", "pip"]
    if pip := shutil.which("pip3") or shutil.which("pip"):
        return [pip]
    raise RuntimeError("the export fetches NumPy with pip or uv, and neither is on PATH")


def verified(folder: str, name: str) -> bytes:
    (path,) = Path(folder).glob(f"{name}-*")
    if hashlib.sha256(content := path.read_bytes()).hexdigest() != SHA256[name]:
        raise RuntimeError(f"{path.name} is not the pinned file: its SHA-256 differs")
    return content


def fetch(tool: str, command: list[str], folder: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"{tool} could not fetch the runtimes:\n{done.stderr.strip()[-1000:]}")


def members(archive: bytes, names: list[str]) -> dict[str, bytes]:
    """Modules are named .js, since many hosts give .mjs a type that browsers refuse."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        found = {Path(name).name: tar.extractfile(f"package/{name}") for name in names}
        return {name.replace(".mjs", ".js"): file.read() for name, file in found.items() if file}


def own_source() -> bytes:
    root = Path(PACKAGE)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path in sorted(root.rglob("*")):
            name = path.relative_to(root.parent)
            if path.is_file() and not {"__pycache__", *NOT_NEEDED} & set(name.parts):
                entry = zipfile.ZipInfo(name.as_posix())  # with no date, so each export is the same
                archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
