"""A report as a page: each failure's smallest graph, beside the student's own code."""

from contextlib import suppress
from html import escape
from typing import Any

from ..support.files import PathLike
from ..viz.diagrams import source as dot
from ..viz.diagrams.render import inline_svg
from ..viz.pages.page import Page, build_page

TITLE = "Engine check"
WRONG = "#b3261e"


def feedback_page(report: Any, path: PathLike | None = None, name: str = "") -> Page:
    """The page for an EngineReport, which calls this to show itself. `name` is the student's."""
    parts = [tag("h1", report.summary)]
    if report.rubric:
        parts.append(tag("p", f"{name}{name and '. '}{report.score_line}", "score"))
    leading = report.leading() | ({"The cause": [report.error]} if report.error else {})
    parts.append(listing(leading, "card look"))
    if report.tested:
        parts += [tag("p", text) for text in (f"Tested {report.tested}.", *report.remarks)]
    parts += [card(result, f"{i}. ") for i, result in enumerate(report.failures, 1)]
    parts += [card(result, "Note. ") for result in report.with_status("note")]
    folded = report.folded()
    if report.rubric and not report.error:
        required, earned = report.required, report.earned()
        lost = [f"{id} ({most:g})" for id, most in required.items() if earned[id] < most]
        folded = {"Points not earned": ", ".join(lost) or "none"} | folded
    parts.append(listing({title: [names] for title, names in folded.items()}, "card"))
    height = 400 + 480 * min(len(report.failures), 2) + 90 * len(report.with_status("note"))
    title = f"{TITLE}: {name}" if name else TITLE
    return build_page("feedback", title, path, None, height, report="\n".join(parts))


def listing(parts: dict[str, list[str]], kind: str) -> str:
    rows = [tag("dt", title) + "".join(tag("dd", x) for x in xs) for title, xs in parts.items()]
    return f'<dl class="{kind}">{"".join(rows)}</dl>' if rows else ""


def tag(name: str, text: str, kind: str = "") -> str:
    text = text.encode(errors="replace").decode()
    return f'<{name} class="{kind}">{escape(text)}</{name}>' if text else ""


def card(result: Any, prefix: str) -> str:
    hint = result.hint and f"Likely: {result.hint}."
    words = tag("h2", prefix + result.headline) + tag("p", hint, "hint")
    if result.status == "note":
        return f'<section class="card">{words}</section>'
    picture = ""
    with suppress(RuntimeError):  # with no Graphviz, the expression says the same
        picture = (
            f'<div class="picture">{inline_svg(graph_dot(result.graph))}</div>'
            if result.graph
            else ""
        )
    faulty = result.place.partition(": ")[2]
    lines = [
        tag("mark", x) if faulty and x.strip() == faulty else escape(x)
        for x in result.source.splitlines()
    ]
    code = "<pre>" + "\n".join(lines) + "</pre>" if lines else ""
    panels = [
        ("To see it", tag("pre", result.expression)),
        ("Your code", tag("p", result.place) + code),
    ]
    columns = "".join(f"<div>{tag('h3', title)}{body}</div>" for title, body in panels if body)
    return (
        f'<section class="card wrong">{words}{picture}<div class="panels">{columns}</div></section>'
    )


def graph_dot(nodes: list[dict[str, Any]]) -> str:
    graph = dot.new_graph(nodesep="0.25", ranksep="0.35", bgcolor="transparent")
    for i, node in enumerate(nodes):
        facts = node["rows"] if "rows" in node else {key: node[key] for key in ("data", "grad")}
        rows = [f'<td colspan="3"><b>{dot.escape(node["title"])}</b></td>']
        if facts:
            rows.append("<td></td><td>yours</td><td>right</td>")
        for key, (got, right, agrees) in facts.items():
            shown = (
                dot.escape(got or "–")
                if agrees
                else f'<font color="{WRONG}"><b>{dot.escape(got)}</b></font>'
            )
            rows.append(f"<td>{key}</td><td>{shown}</td><td>{dot.escape(right)}</td>")
        look = dot.ROLES["result" if node["inputs"] else "input"]
        if node["is_first_wrong"]:
            look = look | {"color": WRONG, "penwidth": "3", "fillcolor": "#fdecea"}
            rows.append(f'<td colspan="3"><font color="{WRONG}"><b>first wrong</b></font></td>')
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        graph.node(
            f"n{i}",
            f'<<table border="0" cellspacing="0" cellpadding="4">{table}</table>>',
            shape="box",
            **look,
        )
        graph.edges((f"n{source}", f"n{i}") for source in node["inputs"])
    return str(graph.source)
