import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tinygrad_edu.lab import reply

# A shell's background job ignores Ctrl-C, and so would this, unlike a user's terminal.
COMMAND = """import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
import tinygrad_edu.__main__"""


@pytest.fixture(scope="session")
def ask():
    def send(action, tab="a tab", **details):
        return json.loads(reply(json.dumps({"do": action, "tab": tab, **details})))

    return send


@pytest.fixture(scope="session")
def losses_of():
    """Runs a copied script, and gives the losses that it prints."""

    def run(script):
        printed = []
        exec(script, {"print": lambda name, loss: printed.append(loss)})
        return printed

    return run


@pytest.fixture(scope="session")
def serving():
    """The real command. It gives the process, and the URL that it printed."""

    @contextmanager
    def serve(port=0):
        command = [sys.executable, "-c", COMMAND, "lab", "--no-open", "--port", str(port)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as process:
            try:
                yield process, process.stdout.readline().split()[-1]
            finally:
                process.kill()

    return serve


@pytest.fixture(scope="module")
def served(serving):
    with serving() as (_, url):
        yield url
