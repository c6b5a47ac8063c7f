"""Serving an export from this computer, to try it out."""

from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from ..support.files import PathLike
from .export import RUNTIME

TYPES = {".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm"}


class Files(SimpleHTTPRequestHandler):
    def guess_type(self, path: Any) -> str:
        """Python asks the registry on Windows, which may call a script plain text."""
        return TYPES.get(Path(path).suffix, "application/octet-stream")

    def log_message(self, format: str, *args: Any) -> None:
        """The log would bury the URL."""


class Preview(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, folder: PathLike, port: int) -> None:
        folder = Path(folder).expanduser()
        if not (folder / RUNTIME).is_dir():
            raise ValueError(f"{folder} holds no exported lab; write one with --export")
        if not 0 <= port <= 65535:
            raise ValueError(f"--port must be from 0 to 65535, got {port}")
        super().__init__(("127.0.0.1", port), partial(Files, directory=folder))
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
