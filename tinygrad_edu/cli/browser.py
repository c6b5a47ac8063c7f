"""Opening a page for the user."""

import os
import sys
import webbrowser


def show(url: str) -> None:
    # With no display, webbrowser would start a text browser and take over the terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        webbrowser.open(url)
