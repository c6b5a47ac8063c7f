"""Opening a page for the user."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser


def show(url: str) -> threading.Thread:
    """On a thread, because some browsers' commands return only when their window closes."""
    # With no display, webbrowser would start a text browser and take over the terminal.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    opener = threading.Thread(target=lambda: has_display and webbrowser.open(url), daemon=True)
    opener.start()
    return opener
