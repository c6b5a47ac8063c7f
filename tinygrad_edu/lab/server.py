"""The lab's server: one page to get, and one place to post messages to."""

import errno
import os
import re
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from .cells import LONGEST_TEXT
from .messages import reply
from .page import lab_page

LONGEST_MESSAGE = 4 * LONGEST_TEXT  # in bytes
LOCAL = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # a forwarded port has any number


class Server(ThreadingTCPServer):
    """Not HTTPServer, which looks its own name up on the network."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # on Windows it would let two labs share a port

    def __init__(self, port: int, address: str = "127.0.0.1", public_url: str = "") -> None:
        """`public_url` is where a proxy shows the lab, if one does."""
        self.public = urlsplit(public_url.rstrip("/") + "/")
        if public_url and (self.public.scheme not in ("http", "https") or not self.public.netloc):
            raise ValueError(f"--public-url must start with http:// or https://, got {public_url}")
        if not 0 <= port <= 65535:
            raise ValueError(f"--port must be from 0 to 65535, got {port}")
        try:
            super().__init__((address, port), Handler)
        except OSError as error:
            cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise OSError(
                f"cannot serve on port {port}: {cause}. "
                "Choose another with --port, or any free one with --port 0"
            ) from None
        self.page, port = lab_page().encode(), self.server_address[1]
        self.url = self.public.geturl() if public_url else f"http://127.0.0.1:{port}/"


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"  # one connection serves every message
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def do_GET(self) -> None:
        if self.is_admitted("/"):
            self.send(HTTPStatus.OK, self.server.page, "text/html")

    def do_POST(self) -> None:
        if not self.is_admitted("/message"):
            return
        length = self.headers.get("Content-Length", "")
        if self.headers.get_content_type() != "application/json":  # which no plain form can send
            self.refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "a message is application/json")
        elif not (length.isdecimal() and len(length) < 10 and int(length) <= LONGEST_MESSAGE):
            limit = f"a message needs a Content-Length of at most {LONGEST_MESSAGE:,}"
            self.refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, limit)
        else:
            self.send(
                HTTPStatus.OK, reply(self.rfile.read(int(length))).encode(), "application/json"
            )

    def is_admitted(self, path: str) -> bool:
        """Another site's page can reach this port, even under its own host name."""
        host = self.headers.get("Host", "").lower()
        public, own_origin = self.server.public, f"http://{host}"
        origins = [own_origin] if LOCAL.fullmatch(host) else []
        if public.netloc and (origins or host == public.netloc.lower()):
            origins.append(f"{public.scheme}://{public.netloc.lower()}")
        if not origins:
            cause = f"the lab answers only at {self.server.url}; behind a proxy, use --public-url"
            self.refuse(HTTPStatus.FORBIDDEN, cause)
        elif self.headers.get("Origin", origins[0]) not in origins:
            self.refuse(HTTPStatus.FORBIDDEN, "the lab answers only its own page")
        elif self.path.partition("?")[0] not in (path, public.path.rstrip("/") + path):
            self.refuse(HTTPStatus.NOT_FOUND, f"the lab is at {self.server.url}")
        else:
            return True
        return False

    def refuse(self, status: HTTPStatus, cause: str) -> None:
        self.close_connection = True  # so that an unread body is not taken for the next request
        self.send(status, f"{cause}\n".encode(), "text/plain")

    def send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Thirty requests a second would bury the URL."""
