"""Copying what was handed in into a scratch folder, with its zip files opened."""

import re
import shutil
import unicodedata
import zipfile
import zlib
from pathlib import Path

from ..loading.sources import SUFFIXES
from ..loading.submission import NOT_WORK

MOST_ENTRIES, MOST_BYTES = 200_000, 4_000_000_000  # in all the archives of one class
DEEPEST = 3  # archives inside one another
WANTED = *SUFFIXES, ".zip", ".yml"  # any other file is left empty, so that only its name is seen
IS_UTF8 = 0x800


class Unpacker:
    """It keeps count of what it has unpacked, and refuses to go past the limits."""

    def __init__(self) -> None:
        self.entries_left, self.bytes_left = MOST_ENTRIES, MOST_BYTES

    def unzip(self, file: Path, target: Path) -> None:
        try:
            with zipfile.ZipFile(file) as archive:
                entries = archive.infolist()
                wanted = [entry for entry in entries if entry.filename.lower().endswith(WANTED)]
                self.reserve(len(entries), sum(entry.file_size for entry in wanted))
                target.mkdir(parents=True, exist_ok=True)
                for entry in entries:
                    unpack(archive, entry, target)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
            raise ValueError(f"{file.name} is no zip file that can be read: {error}") from None

    def reserve(self, entries: int, size: int) -> None:
        """`zipfile` reads no more of an entry than its stated size."""
        if entries > self.entries_left or size > self.bytes_left:
            raise ValueError(
                f"the zips hold over {MOST_ENTRIES:,} files, or {MOST_BYTES // 10**9} GB of code"
            )
        self.entries_left, self.bytes_left = self.entries_left - entries, self.bytes_left - size

    def copy(self, source: Path, target: Path, depth: int = 0) -> None:
        """A file or a folder of one student's. A link could lead to a classmate's, so is left."""
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            for path in sorted(source.iterdir()):
                if not path.is_symlink() and not NOT_WORK.match(path.name):
                    self.copy(path, target / path.name, depth)
        elif source.suffix.lower() in SUFFIXES:
            shutil.copyfile(source, target)
        elif source.suffix.lower() == ".zip":
            if depth >= DEEPEST:
                raise ValueError(f"{source.name} lies over {DEEPEST} archives deep")
            opened = target.with_name(f".{target.name}")
            self.unzip(source, opened)
            self.copy(opened, target.with_suffix(""), depth + 1)


def unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> None:
    name = entry.filename
    if not entry.flag_bits & IS_UTF8:  # macOS writes UTF-8 and does not say so
        name = name.encode("cp437", "replace").decode("utf-8", "replace")
        name = entry.filename if "\ufffd" in name else name
    # With no "..", drive or root left in it, a path cannot leave the target.
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name).replace(":", "_"))
    path = target.joinpath(*(part for part in parts if part.strip(". ")))
    if name.endswith(("/", "\\")) or path == target:
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        if name.lower().endswith(WANTED):
            with archive.open(entry) as content:
                shutil.copyfileobj(content, file)
