"""`tinygrad-edu lab`: serve the lab, or export it."""

import argparse
import threading
from contextlib import suppress

from ..lab.export import export
from ..lab.preview import Preview
from ..lab.server import Server
from ..support.console import say
from .browser import show


def start_lab(args: argparse.Namespace) -> None:
    if args.export is not None:
        say("Fetching Pyodide, NumPy and Graphviz with npm and pip.")
        index = export(args.export)
        say(f"Wrote {index}. Upload its folder to any static host, or try it with:")
        say(f'  tinygrad-edu lab --preview "{index.parent}"')
        return
    server: Preview | Server
    if args.preview is not None:
        server = Preview(args.preview, args.port)
    else:
        server = Server(args.port, args.host, args.public_url)
    with server, suppress(KeyboardInterrupt):
        say(f"The lab is at {server.url}\nPress Ctrl-C to stop it.")
        if not args.no_open:  # some browsers' commands return only when their window closes
            threading.Thread(target=show, args=[server.url], daemon=True).start()
        server.serve_forever()
    say("\nThe lab has stopped.")
