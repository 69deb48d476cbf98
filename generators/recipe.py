"""A recipe is what gets drawn and shrunk: a header, and one fixed-size record for each piece of code.

Every recipe builds a valid kernel. Operands are chosen by tag, not by position, so deleting a record
leaves the meaning of the others alone.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Mapping
from dataclasses import dataclass, field

from generators.tuning import DEFAULT_PIPELINES, TUNING
from warpsmith.backends.targets import NVPTX, PtxVersion, Target

HEADER_BYTES = 16
RECORD_BYTES = 16
MOST_RECORDS = 60
MIXED = "mixed"
BATCH = 32  # Seeded recipes come in runs of this many with one architecture, so that ptxas can take them together.
PIPELINES = {target.name: tuning.pipelines for target, tuning in TUNING.items()}


@dataclass(frozen=True)
class Recipe:
    header: bytes
    records: tuple[bytes, ...]
    family: str = MIXED
    skipped: frozenset[int] = frozenset()  # Records that build nothing but keep their place in a block.
    favoured: tuple[str, ...] = ()  # Features, by name, that make up a large share of the kernel.


@dataclass(frozen=True)
class Profile:
    """What the kernels are for. None lets each recipe choose."""

    release: int = 22
    target: Target = NVPTX
    architectures: Mapping[str, PtxVersion] = field(default_factory=lambda: NVPTX.architectures)
    ptx_versions: tuple[PtxVersion, ...] = ((7, 3), (7, 8), (8, 6), (9, 0))  # The newest is the default.
    ptx: PtxVersion | None = None
    level: int | None = None
    passes: str | None = None
    pipelines: tuple[str, ...] = DEFAULT_PIPELINES
    widest: int = 256  # Bits in an integer.
    isel: str | None = None

    @staticmethod
    def of(target: Target, release: int = 22) -> Profile:
        """For a target's kernels where there is no compiler to ask."""
        return Profile(release, target, target.architectures)


def seeded_recipe(seed: int, index: int, family: str = MIXED) -> Recipe:
    """The recipe at a place in a seeded stream."""
    source = random.Random(f"{seed} {index}")
    arch = hashlib.sha256(f"{seed} {index // BATCH}".encode()).digest()[:1]
    count = source.randint(3, 8) if source.random() < 0.25 else source.randint(8, 24)
    header = arch + source.randbytes(HEADER_BYTES - 1)
    return Recipe(header, tuple(source.randbytes(RECORD_BYTES) for _ in range(count)), family)
