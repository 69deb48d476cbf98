"""LLVM releases from conda-forge, fetched on demand into the user's cache."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path

from warpsmith.cache import cache_folder, locked
from warpsmith.errors import UserError
from warpsmith.ir.dialect import OLDEST

_COMPLETE = "warpsmith-complete"  # Written last, so that an interrupted install is done again.


def release_in(name: str) -> int:
    if not (match := re.fullmatch(r"(?:llvm:)?(\d{1,3})", name)) or int(match[1]) < OLDEST:
        raise UserError(f"'{name}' is not a release such as llvm:18; the oldest is {OLDEST}")
    return int(match[1])


def installed() -> dict[int, Path]:
    folders = (marker.parent for marker in cache_folder().glob(f"llvm-*/{_COMPLETE}"))
    return dict(sorted((int(folder.name.removeprefix("llvm-")), folder) for folder in folders))


def install(release: int) -> Path:
    """The folder of a release: with its tools, or with libLLVM alone if conda-forge has no more."""
    folder = cache_folder() / f"llvm-{release}"
    with locked(folder):
        if release not in installed():
            print(f"warpsmith: fetching LLVM {release} from conda-forge into {folder}", file=sys.stderr)
            _fetch(release, folder)
            (folder / _COMPLETE).touch()
    return folder


def _fetch(release: int, folder: Path) -> None:
    import asyncio  # noqa: PLC0415 (slow to import)

    try:
        import rattler  # noqa: PLC0415 (slow to import)
        from rattler import exceptions  # noqa: PLC0415
    except ImportError:
        raise UserError(f"llvm:{release} needs the package py-rattler; install it with pip") from None

    async def fetch(spec: str) -> None:
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, show_progress=False)

    for spec in (f"llvm-tools {release}.*", f"libllvm{release}"):
        try:
            return asyncio.run(fetch(spec))
        except exceptions.SolverError:
            continue
        except (exceptions.GatewayError, exceptions.InstallerError) as error:
            raise UserError(f"cannot fetch LLVM {release} from conda-forge: {str(error).splitlines()[0]}") from None
    raise UserError(f"conda-forge has no LLVM {release} for this machine")


def remove(release: int) -> None:
    if release not in installed():
        raise UserError(f"llvm:{release} is not installed")
    folder = installed()[release]
    (folder / _COMPLETE).unlink()  # First, so that half of a release is never used.
    shutil.rmtree(folder)
