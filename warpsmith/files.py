"""Reads and writes users' files."""

from __future__ import annotations

import errno
import io
import os
import secrets
import shutil
import sys
from functools import lru_cache
from pathlib import Path

from warpsmith import limits
from warpsmith.errors import UserError

STANDARD_INPUT = Path("-")


def read_text(path: Path) -> str:
    """Gives `\\n` for every kind of line ending."""
    try:
        with path.open("rb") as file:
            return _decoded(file.read(limits.FILE_BYTES + 1))
    except OSError as error:
        raise UserError(f"cannot read it: {error.strerror}") from None


@lru_cache(maxsize=1)
def read_input(path: Path) -> str:
    """A file that a command was given, or standard input for `-`. It is read once, since it may be a pipe."""
    return _decoded(sys.stdin.buffer.read(limits.FILE_BYTES + 1)) if path == STANDARD_INPUT else read_text(path)


def _decoded(data: bytes) -> str:
    if len(data) > limits.FILE_BYTES:
        raise UserError(f"it is larger than the limit of {limits.FILE_BYTES >> 20} MiB")
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise UserError("it is not UTF-8 text; save it as UTF-8, or run llvm-dis if it is bitcode") from None


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which takes its contents once and cannot be replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def write_whole(path: Path, text: str, is_program: bool = False) -> None:
    """Leaves the old contents or the new, whenever the process is killed. Links and permissions stay as they are."""
    if is_stream(path):
        path.write_text(text, encoding="utf-8", errors="replace")
        return
    real = Path(os.path.realpath(path))
    if real.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if real.exists() and not os.access(real, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    draft = real.with_name(f".warpsmith-{secrets.token_hex(8)}")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace")
        if real.exists():
            shutil.copymode(real, draft)
        if is_program:
            draft.chmod(draft.stat().st_mode | 0o111)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
