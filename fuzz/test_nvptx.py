"""The NVPTX fuzz targets: each family of features, their mix, the enumeration and mutants."""

from __future__ import annotations

from collections.abc import Callable

import pytest

from generators.features import families
from generators.recipe import ENUMERATED, MIXED, MUTATED

TARGET = "nvptx"


@pytest.mark.parametrize("family", [MIXED, ENUMERATED, MUTATED, *families()])
def test_kernels(family: str, fuzz: Callable[[str], None]) -> None:
    fuzz(family)
