"""The library of one of our own coverage builds, which tells the edges that each compile takes."""

from __future__ import annotations

import ctypes
from pathlib import Path

import numpy as np

from warpsmith.backends.engines import library
from warpsmith.builds.edges import Flags, read_edges


class Engine(library.Engine):
    def __init__(self, path: str, options: list[str]) -> None:
        super().__init__(path, options)
        flags = Flags.of(self._library)
        self._flags = np.ctypeslib.as_array((ctypes.c_bool * (flags.end - flags.first)).from_address(flags.first))
        self._measured = np.array([edge.flag for edge in read_edges(Path(path).parent.parent)])
        self._flags[:] = False

    def take_edges(self) -> int:
        taken = np.packbits(self._flags[self._measured], bitorder="little")
        self._flags[:] = False
        return int.from_bytes(taken.tobytes(), "little")
