"""The launches that a kernel's directives allow."""

from __future__ import annotations

import re

from oracles.ptx.syntax import Function
from warpsmith.bounds import Bounds
from warpsmith.shapes import shape_of

_SIZES = re.compile(r"\.(reqntid|maxntid|reqnctapercluster)\s+(\d[\d,\s]*)")


def bounds_in(entry: Function) -> Bounds:
    stated = {
        name: shape_of(map(int, re.findall(r"\d{1,20}", sizes))) for name, sizes in _SIZES.findall(entry.directives)
    }
    return Bounds(stated.get("reqntid"), stated.get("maxntid"), cluster=stated.get("reqnctapercluster"))
