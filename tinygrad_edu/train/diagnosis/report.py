"""What a diagnosis found, as text and in a notebook."""

import html
import textwrap
from dataclasses import dataclass, field
from importlib import import_module

from ...support.console import for_console
from ..health import Health


@dataclass(frozen=True)
class Finding:
    """One cause."""

    id: str
    title: str
    evidence: str
    cure: str
    place: str = ""  # the student's file and line, if there is one

    @property
    def parts(self) -> dict[str, str]:
        parts = {"Seen": self.evidence, "At": self.place, "Cure": self.cure}
        return {name: text for name, text in parts.items() if text}


@dataclass(repr=False)
class Diagnosis:
    """What `diagnose` and `diagnose_step` report. It is truthy when there are no `findings`.

    Those come with the most likely first. Each has an `id`, a `title`, its `evidence`, a `cure`,
    and the `place` of your own line, if there is one.

    >>> X, y = moons()
    >>> diagnose(MLP(2, [8, 1], seed=0), X, (y + 1) / 2, loss=hinge).findings[0].id
    'bad-labels'
    """

    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was measured, and what was not tried
    layers: list[Health] = field(default_factory=list)
    sweep: dict[float, float] = field(default_factory=dict)  # the loss after training at each rate
    rate: float | None = None  # the optimizer's own
    losses: list[float] = field(default_factory=list)  # of the steps of a loop

    def __bool__(self) -> bool:
        return not self.findings

    @property
    def summary(self) -> str:
        count = len(self.findings)
        if count > 1:
            return f"{count} causes were found, with the most likely first."
        return "1 cause was found." if count else "No cause of trouble was found."

    def __repr__(self) -> str:
        paragraphs = [self.summary]
        for number, finding in enumerate(self.findings, 1):
            lines = [f"{number}. {finding.title} [{finding.id}]"]
            for name, text in finding.parts.items():
                indents = {"initial_indent": f"   {name + ':':<6}", "subsequent_indent": " " * 9}
                lines.append(textwrap.fill(text, 100, **indents))  # type: ignore[arg-type]
            paragraphs.append("\n".join(lines))
        paragraphs.append("\n".join(textwrap.fill(note, 100) for note in self.notes))
        return for_console("\n\n".join(paragraphs).strip())

    def _repr_html_(self) -> str:
        items = []
        for finding in self.findings:
            rows = (
                f"<b>{name}:</b> <{tag}>{html.escape(text)}</{tag}>"
                for name, text in finding.parts.items()
                for tag in ["code" if name == "At" else "span"]
            )
            title = f"<b>{html.escape(finding.title)}</b> <code>{finding.id}</code>"
            items.append(f'<li style="margin-bottom:.7em">{"<br>".join([title, *rows])}</li>')
        plots = import_module("tinygrad_edu.viz.plots.diagnosis")  # it builds on this package
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<p><b>{self.summary}</b></p><ol>{''.join(items)}</ol>{plots.images(self)}{notes}"


def listed(names: list[str], most: int = 4) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
