"""The user's cache, which holds fetched releases, LLVM's source and built backends."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warpsmith.errors import UserError


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "warpsmith"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """While one process makes or changes a folder of the cache, the others wait."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f"{folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise UserError(f"cannot install into {folder}: {error.strerror}") from None
