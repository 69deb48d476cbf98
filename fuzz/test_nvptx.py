"""The NVPTX fuzz targets: one for each family of features, and one that mixes them."""

from __future__ import annotations

from collections.abc import Callable

import pytest

from generators.features import families
from generators.recipe import MIXED

TARGET = "nvptx"


@pytest.mark.parametrize("family", [MIXED, *families()])
def test_kernels(family: str, fuzz: Callable[[str], None]) -> None:
    fuzz(family)
