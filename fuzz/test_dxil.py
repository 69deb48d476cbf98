"""The DirectX fuzz targets: one for each family of features, and one that mixes them."""

from __future__ import annotations

from collections.abc import Callable

import pytest

from generators.features import families
from generators.recipe import MIXED
from warpsmith.backends.targets import target_named

TARGET = "dxil"


@pytest.mark.parametrize("family", [MIXED, *families(target_named(TARGET))])
def test_kernels(family: str, fuzz: Callable[[str], None]) -> None:
    fuzz(family)
