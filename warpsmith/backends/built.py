"""A backend that Warpsmith has built. Its library compiles, and its llc is for repros."""

from __future__ import annotations

from collections.abc import Sequence

from warpsmith.backends.warm import Warm
from warpsmith.builds.finished import Build


class Built(Warm):
    def __init__(self, name: str, build: Build, options: Sequence[str] = ()) -> None:
        self.build = build
        self.path, self.opt = (str(build.folder / "bin" / program) for program in ("llc", "opt"))
        super().__init__(
            name, "built" if build.has_coverage else "library", str(build.folder / "lib/libLLVM.so"), options
        )
