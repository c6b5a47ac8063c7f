"""What the checks found, the points that it earns, and its form as text."""

import html
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

from ..support.console import for_console
from .rubric import Rubric, read_rubric

INDENT = " " * 6


@dataclass
class Result:
    """The outcome of one check."""

    id: str  # the same whatever the outcome; rubrics go by it
    name: str
    status: str  # "ok", "wrong", "note", "not implemented", "not checked" or "skipped"
    detail: str = ""
    expression: str = ""
    got: float | None = None
    expected: float | None = None
    hint: str = ""
    place: str = ""  # the student's file and line
    source: str = ""  # and their code around it
    graph: list[dict[str, Any]] = field(default_factory=list)
    cause: str = ""  # for a skipped check, the check whose fault hides it
    replaced: list[str] = field(default_factory=list)  # checks whose parts were replaced to see it

    @property
    def headline(self) -> str:
        return f"{self.name}: {self.detail}" if self.detail else self.name

    def __str__(self) -> str:
        lines = [f"{self.status:<5} {self.headline} [{self.id}]", *self.expression.splitlines()]
        if self.place:
            lines.append(f"At {self.place}")
        if self.hint:
            lines.append(f"Likely: {self.hint}.")
        return f"\n{INDENT}".join(lines)


def skipped(id: str, name: str, cause: str) -> Result:
    """A check that could not be seen, because of the fault that another check found."""
    return Result(id, name, "skipped", f"it cannot be seen until {cause} is right", cause=cause)


@dataclass(frozen=True, repr=False)
class EngineReport:
    """Truthy if the engine was found, nothing in it is wrong, and any rubric is fully met.

    It has `results`, with one for each check, and among them the `failures`.

    >>> check_engine(Value).score
    100.0
    """

    results: list[Result]
    tested: str = ""  # the class and its file
    remarks: list[str] = field(default_factory=list)  # what was assumed, or not run
    error: str = ""  # why nothing could be checked
    doubts: list[str] = field(default_factory=list)  # for a person to look at
    files: list[str] = field(default_factory=list)  # that hold what was checked
    rubric: Rubric | None = None

    def with_status(self, *statuses: str) -> list[Result]:
        return [result for result in self.results if result.status in statuses]

    @property
    def failures(self) -> list[Result]:
        """In the order in which to mend them."""
        return self.with_status("wrong")

    def __bool__(self) -> bool:
        is_short = self.rubric is not None and self.earned() != self.rubric.points
        return not (self.failures or self.error or is_short)

    # Points. With no rubric, they are those of the skeleton's.

    @property
    def required(self) -> dict[str, float]:
        return (self.rubric or read_rubric()).points

    def charged_instead(self) -> dict[str, str]:
        """A faulty part with no points of its own is charged to the first check that uses it."""
        required, charged = self.required, dict[str, str]()
        for result in self.with_status("ok"):
            for part in result.replaced if required.get(result.id) else ():
                if not required.get(part) and part not in charged:
                    charged[part] = result.id
        return {id: part for part, id in charged.items()}

    @property
    def passed(self) -> set[str]:
        return {result.id for result in self.with_status("ok")} - self.charged_instead().keys()

    def earned(self) -> dict[str, float]:
        """The points for each required check."""
        passed = self.passed
        return {id: points if id in passed else 0.0 for id, points in self.required.items()}

    @property
    def score(self) -> float:
        return sum(self.earned().values())

    @property
    def score_line(self) -> str:
        return f"Score: {self.score:g} of {sum(self.required.values()):g}"

    def outcome_of(self, id: str) -> str:
        if part := self.charged_instead().get(id):
            return f"it uses {part}, which is wrong or missing"
        result = next((result for result in self.results if result.id == id), None)
        return str(result) if result else self.error or "not implemented"

    # Summaries

    @property
    def missing(self) -> list[Result]:
        """What was asked for, or is used by something else, and is not there."""
        wanted = {*self.required, *(id for result in self.results for id in result.replaced)}
        absent = self.with_status("not implemented")
        return [x for x in absent if x.id in wanted or x.id.startswith("function.")]

    def leading(self) -> dict[str, list[str]]:
        """What a reader must see first, under its headings."""
        parts = {
            "For a person to look at": self.doubts,
            "Missing": [", ".join(x.headline for x in self.missing)] if self.missing else [],
            "Cannot work yet": [f"{id} uses {part}" for id, part in self.charged_instead().items()],
        }
        return {title: lines for title, lines in parts.items() if lines}

    def folded(self) -> dict[str, str]:
        """The checks that need no more than their names."""
        required = self.required
        hidden = [x for x in self.with_status("skipped") if x.id in required]
        parts = {
            "Not seen until the above is mended": hidden,
            "Passed, with a right part in place of a faulty one": [
                x for x in self.with_status("ok") if x.replaced
            ],
            "Passed": [x for x in self.with_status("ok") if not x.replaced],
        }
        return {title: ", ".join(x.name for x in found) for title, found in parts.items() if found}

    @property
    def summary(self) -> str:
        """One line, such as "2 things to fix, 3 missing"."""
        if self.error:
            return "It could not be checked"
        count, parts = len(self.failures), []
        if count:
            parts.append(f"{count} thing{'s' if count > 1 else ''} to fix")
        if self.missing:
            parts.append(f"{len(self.missing)} missing")
        if self.doubts:
            parts.append(f"{len(self.doubts)} for a person to look at")
        if not parts and self.earned() != self.required:
            parts.append("Not every required check has passed")
        return ", ".join(parts) or "Nothing is wrong"

    @property
    def verdict(self) -> str:
        if self.failures or self.error:
            return f"FAIL: {self.error or self.summary}"
        if self.summary != "Nothing is wrong":
            return f"INCOMPLETE: {self.summary}"
        return f"PASS: {len(self.with_status('ok'))} ok"

    def __repr__(self) -> str:
        parts = [wrapped(title, lines) for title, lines in self.leading().items()]
        if self.tested:
            parts.append("\n".join([f"Tested {self.tested}", *self.remarks]))
        for i, result in enumerate(self.failures):
            parts.append(["Fix this first:\n", "Then:\n", ""][min(i, 2)] + str(result))
        parts.append("\n".join(map(str, self.with_status("note"))))
        parts.append("\n".join(wrapped(title, [names]) for title, names in self.folded().items()))
        parts.append(f"{self.verdict}\n{self.score_line}" if self.rubric else self.verdict)
        return for_console("\n\n".join(filter(None, parts)))

    def _repr_html_(self) -> str:
        from .feedback import feedback_page  # Graphviz is slow to import

        return feedback_page(self).frame_or(f"<pre>{html.escape(repr(self))}</pre>")

    # JSON

    def as_dict(self) -> dict[str, Any]:
        if self.error:
            return {"ok": False, "error": self.error}
        return {
            "ok": bool(self),
            "tested": self.tested,
            "remarks": self.remarks,
            "doubts": self.doubts,
            "files": self.files,
            "checks": [asdict(result) for result in self.results],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], rubric: Rubric | None = None) -> EngineReport:
        results = [Result(**check) for check in stored.get("checks", [])]
        rest = {key: item for key, item in stored.items() if key not in ("ok", "checks")}
        return cls(results, **rest, rubric=rubric)


def wrapped(title: str, lines: list[str]) -> str:
    return "\n".join(textwrap.fill(f"{title}: {x}", 100, subsequent_indent=INDENT) for x in lines)
