"""`reply`: all that a page can ask. A message is JSON data, and nothing in it is run as code."""

import json
from typing import Any

from . import derivatives, table_dialog
from .script import script
from .settings import Settings, one_of
from .tab import NO_POINTS, Tab

SLICE = 0.02  # seconds of training for one message, so that the next one is answered soon
MOST_TABS = 64
TABS: dict[str, Tab] = {}  # by the id that each page gives itself; the least recently used is first


def reply(message: str | bytes) -> str:
    """A mistake by the user comes back as {"error": its cause}, and changes nothing."""
    try:
        answer = act(read(message))
    except (ValueError, ArithmeticError, RuntimeError) as error:
        answer = {"error": str(error)}
    return json.dumps(answer, allow_nan=False, separators=(",", ":"))


def read(text: str | bytes) -> dict[str, Any]:
    if not isinstance(message := json.loads(text), dict):
        raise ValueError("expected a JSON object")
    return message


def act(message: dict[str, Any]) -> dict[str, Any]:
    def given[T](name: str, kind: type[T]) -> T:
        if type(value := message.get(name, kind())) is not kind:
            raise ValueError(f"{name}: expected {kind.__name__}, got {value!r:.40}")
        return value

    match action := given("do", str):
        case "differentiate":
            expression, at = given("expression", str), given("at", str)
            return derivatives.differentiate(expression, at, given("isTall", bool))
        case "step_expression":
            return {"html": derivatives.stepper(given("expression", str), given("at", str))}
        case "read_table":
            return table_dialog.describe(given("text", str), table_dialog.Choices.read(message))
        case "start" | "change":
            return set_up(given("tab", str), given("settings", dict), action)
    one_of("do", action, ["train", "inspect", "edit", "step_point", "script"])
    if (tab := TABS.get(name := given("tab", str))) is None:
        return {"isLost": True}  # as after a restart of the server
    keep(name, tab)
    if tab.lacks_points and action != "inspect":
        raise ValueError(NO_POINTS)
    match action:
        case "script":
            return {"script": script(tab.run)}
        case "step_point":
            return tab.step(given("place", list), given("asMatrices", bool))
        case "train":
            before = tab.run.epoch
            tab.run.train(given("epochs", int), SLICE)
            if tab.run.epoch == before and not tab.run.has_diverged:
                return {}  # in the middle of a long epoch, there is nothing new to draw
        case _:
            tab.inspect(given("weight", int))
            if action == "edit":
                tab.edit(given("data", str))
    return {"frame": tab.frame()}


def set_up(name: str, texts: dict[str, Any], action: str) -> dict[str, Any]:
    """A change goes on with the same run where it can."""
    tab, settings = TABS.get(name), Settings.read(texts)
    found: dict[str, Any] = {}
    if tab and action == "change" and tab.can_go_on_with(settings):
        if settings.differences(tab.settings) & {"rival", "rounds", "gamma"}:
            found["rival"] = tab.rival(settings)
        tab.change(settings)
    else:
        before = tab if action == "change" else None
        tab = Tab(settings, keeps_loss=action == "start" and "loss" in texts, before=before)
        found = {"scenery": tab.scenery(), "rival": tab.rival(settings)}
    keep(name, tab)
    return found | {"settings": tab.settings.texts(), "frame": tab.frame()}


def keep(name: str, tab: Tab) -> None:
    TABS.pop(name, None)
    TABS[name] = tab
    for stale in list(TABS)[:-MOST_TABS]:
        TABS.pop(stale, None)
