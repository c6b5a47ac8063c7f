"""Who handed in what, in a folder as Canvas, Moodle or Gradescope gives it."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ..loading.sources import SUFFIXES
from ..loading.submission import importers_of

HIDDEN = re.compile(r"[.]|__pycache__$|__MACOSX$")
# Canvas: name, perhaps LATE, the student's id, the upload's id, and the file's own name.
CANVAS = re.compile(r"(?P<name>.+?)(?:_(?:LATE|late))?_(?P<id>\d+)_(?P<upload>\d+)_(?P<file>.+)")
MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
REPEAT = re.compile(r"(-\d+| ?\(\d+\))+(?=\.\w+$)")  # as in engine-1.py, for a second upload
GRADESCOPE = "submission_metadata.yml"
WORK = *SUFFIXES, ".zip"


@dataclass
class Student:
    name: str
    files: dict[str, Path] = field(default_factory=dict)  # by the name that each should have
    remarks: list[str] = field(default_factory=list)


def entries_of(folder: Path, ours: Collection[Path]) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for path in paths if not HIDDEN.match(path.name) and path.resolve() not in ours]


def is_work(path: Path) -> bool:
    is_named = CANVAS.fullmatch(path.name) or MOODLE.fullmatch(path.name)
    return bool(path.is_dir() or path.suffix.lower() in WORK or is_named)


def class_folder(folder: Path, ours: Collection[Path]) -> Path:
    """A lone folder only wraps the class, unless it is plainly one student's work."""
    work = [*filter(is_work, entries_of(folder, ours))]
    if len(work) != 1 or not work[0].is_dir() or MOODLE.fullmatch(work[0].name):
        return folder
    inside = [*filter(is_work, entries_of(work[0], ours))]
    code = [path for path in inside if path.suffix.lower() in SUFFIXES and path.is_file()]
    if any(CANVAS.fullmatch(x.name) or MOODLE.fullmatch(x.name) for x in inside):
        return work[0]
    is_one_piece = len({path.stem for path in inside}) == 1 or any(map(importers_of, code[:50]))
    return folder if not inside or (code and is_one_piece) else class_folder(work[0], ours)


def students_in(folder: Path, ours: Collection[Path]) -> tuple[list[Student], list[Path]]:
    """The students, and the entries that are nobody's work."""
    students: dict[str, Student] = {}
    uploads = defaultdict(list)
    entries, names = entries_of(folder, ours), gradescope_names(folder / GRADESCOPE)
    for path in filter(is_work, entries):
        if match := MOODLE.fullmatch(path.name) or (path.is_file() and CANVAS.fullmatch(path.name)):
            student = students.setdefault(match["id"], Student(f"{match['name']}_{match['id']}"))
            if match.re is CANVAS:
                name = REPEAT.sub("", match["file"])
                uploads[match["id"], name].append((int(match["upload"]), path))
            else:
                student.files[match["file"] or f"part {len(student.files) + 1}"] = path
        else:
            name = f"{names[path.name]} ({path.name})" if path.name in names else path.name
            students[path.name] = Student(name, {path.name: path})
    for (id, name), versions in uploads.items():
        students[id].files[name] = max(versions)[1]
        if len(versions) > 1:
            students[id].remarks.append(
                f"{name} was uploaded {len(versions)} times; we took {max(versions)[1].name}"
            )
    left = [path for path in entries if not is_work(path) and path.name != GRADESCOPE]
    return sorted(students.values(), key=lambda student: student.name), left


def gradescope_names(file: Path) -> dict[str, str]:
    """The submitters of each folder."""
    if not file.is_file():
        return {}
    import yaml  # slow to import

    try:
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # it builds only text and containers
        document = yaml.load(file.read_bytes(), loader)
        people = {key: entry[":submitters"] for key, entry in document.items()}
        return {key: ", ".join(x[":name"] for x in found) for key, found in people.items()}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{GRADESCOPE} is not as Gradescope writes it: {error!s:.100}") from None
