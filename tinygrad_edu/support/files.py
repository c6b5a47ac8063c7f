"""Writing a file whole or not at all, and telling our own files from users'."""

__lazy_modules__ = ["shutil"]

import errno
import os
import shutil
from pathlib import Path

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
PathLike = str | os.PathLike[str]


def write_file(path: PathLike, content: str | bytes) -> Path:
    """Make any missing folders and write. If that fails, the old file is untouched."""
    target = Path(os.path.realpath(Path(path).expanduser()))  # write through a link, not over it
    draft = target.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Replacing a file asks only the folder's permission.
        if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise PermissionError(errno.EACCES, "the file is read-only")
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        in_the_way = isinstance(error, FileExistsError)
        cause = "a file stands where a folder is needed" if in_the_way else error.strerror
        raise type(error)(f"cannot write {path}: {cause}") from None
    return target


def is_our_file(name: str) -> bool:
    return name.startswith(PACKAGE)
