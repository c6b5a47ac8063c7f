"""A report as a page: each failure's smallest graph, beside the student's own code."""

from __future__ import annotations

from contextlib import suppress
from html import escape
from typing import Any

from ..support.files import PathLike
from ..viz.graphs import source as dot
from ..viz.graphs.render import inline_svg
from ..viz.pages.page import Page, build_page
from .report import EngineReport, Result
from .rubric import Rubric, earned, score_line

WRONG = "#b3261e"


def feedback_page(
    report: EngineReport, path: PathLike | None = None, rubric: Rubric | None = None, name: str = ""
) -> Page:
    count = len(report.failures)
    verdict = f"{count} thing{'s' * (count > 1)} to fix" if count else "Nothing is wrong"
    parts = [tag("h1", "It could not be checked" if report.error else verdict)]
    if rubric:
        parts.append(tag("p", f"{name}{name and '. '}{score_line(report, rubric)}", "score"))
    parts += [
        tag("p", text) for text in (report.error or f"Tested {report.tested}.", *report.remarks)
    ]
    parts += [card(result, f"{i}. ") for i, result in enumerate(report.failures, 1)]
    parts += [card(result, "Note. ") for result in report.with_status("note")]
    folded = report.folded()
    if rubric and not report.error:
        lost = [
            f"{id} ({rubric[id]:g})"
            for id, points in earned(report, rubric).items()
            if points < rubric[id]
        ]
        folded = {"Points lost": ", ".join(lost) or "none"} | folded
    if folded:
        rows = "".join(tag("dt", title) + tag("dd", names) for title, names in folded.items())
        parts.append(f'<dl class="card">{rows}</dl>')
    height = 330 + 480 * min(count, 2) + 90 * len(report.with_status("note"))
    return build_page(
        "feedback",
        f"Engine check{name and ': '}{name}",
        path,
        None,
        height,
        report="\n".join(parts),
    )


def tag(name: str, text: str, kind: str = "") -> str:
    text = text.encode(errors="replace").decode()
    return f'<{name} class="{kind}">{escape(text)}</{name}>' if text else ""


def card(result: Result, prefix: str) -> str:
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
        rows = [
            f'<td colspan="3"><b>{dot.escape(node["title"])}</b></td>',
            "<td></td><td>yours</td><td>right</td>",
        ]
        for key in "data", "grad":
            got, right, agrees = node[key]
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
