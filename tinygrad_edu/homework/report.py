"""What the checks found, and its form as text."""

from __future__ import annotations

import html
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

from ..support.console import for_console

INDENT = " " * 6


@dataclass
class Result:
    id: str  # the same whatever the outcome; rubrics go by it
    name: str
    status: str  # "ok", "wrong", "note", "not implemented" or "skipped"
    detail: str = ""
    expression: str = ""
    got: float | None = None
    expected: float | None = None
    hint: str = ""
    place: str = ""  # the student's file and line
    source: str = ""  # and their code for the op
    graph: list[dict[str, Any]] = field(default_factory=list)
    cause: str = ""  # for a skipped check that is right as far as can be seen: the check at fault

    @property
    def earns_points(self) -> bool:
        return self.status == "ok" or bool(self.cause)

    @property
    def headline(self) -> str:
        return f"{self.name}{self.detail and ': '}{self.detail}"

    def __str__(self) -> str:
        lines = [*self.expression.splitlines(), *[f"At {self.place}"] * bool(self.place)]
        lines += [f"Likely: {self.hint}."] * bool(self.hint)
        return f"\n{INDENT}".join([f"{self.status:<5} {self.headline} [{self.id}]", *lines])


@dataclass(frozen=True, repr=False)
class EngineReport:
    """Truthy if the engine was found and nothing in it is wrong."""

    results: list[Result]
    tested: str = ""  # the class and its file
    remarks: list[str] = field(default_factory=list)  # what was assumed, or passed over
    error: str = ""  # why nothing could be checked

    def with_status(self, *statuses: str) -> list[Result]:
        return [result for result in self.results if result.status in statuses]

    @property
    def failures(self) -> list[Result]:
        """In the order in which to mend them."""
        return self.with_status("wrong")

    def __bool__(self) -> bool:
        return not self.failures and not self.error

    def as_dict(self) -> dict[str, Any]:
        if self.error:
            return {"ok": False, "error": self.error}
        checks = [asdict(result) for result in self.results]
        return {"ok": bool(self), "tested": self.tested, "remarks": self.remarks, "checks": checks}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> EngineReport:
        results = [Result(**check) for check in stored.get("checks", [])]
        return cls(
            results, stored.get("tested", ""), stored.get("remarks", []), stored.get("error", "")
        )

    def folded(self) -> dict[str, str]:
        """The checks that need no more than their names."""
        titles = {
            "skipped": "Waiting on the above",
            "not implemented": "Not implemented",
            "ok": "Passed",
        }
        names = {title: [r.name for r in self.with_status(s)] for s, title in titles.items()}
        return {title: ", ".join(found) for title, found in names.items() if found}

    @property
    def verdict(self) -> str:
        statuses = [result.status for result in self.results]
        counts = ", ".join(f"{statuses.count(s)} {s}" for s in sorted(set(statuses)))
        return f"{'PASS' if self else 'FAIL'}: {counts or self.error}"

    def __repr__(self) -> str:
        parts = ["\n".join([f"Tested {self.tested}", *self.remarks])] * bool(self.tested)
        for i, result in enumerate(self.failures):
            parts.append(["Fix this first:\n", "Then:\n", ""][min(i, 2)] + str(result))
        parts.append("\n".join(map(str, self.with_status("note"))))
        lines = [f"{title}: {names}" for title, names in self.folded().items()]
        parts.append(
            "\n".join(textwrap.fill(line, 100, subsequent_indent=INDENT) for line in lines)
        )
        return for_console("\n\n".join(filter(None, [*parts, self.verdict])))

    def _repr_html_(self) -> str:
        from .feedback import feedback_page  # Graphviz is slow to import

        return feedback_page(self).frame_or(f"<pre>{html.escape(repr(self))}</pre>")
