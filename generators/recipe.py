"""A recipe is what gets drawn and shrunk: a header, and one fixed-size record for each piece of code.

Every recipe builds a valid kernel. Operands are chosen by tag, not by position, so deleting a record
leaves the meaning of the others alone.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from generators.support import Support
from generators.tuning import DEFAULT_PIPELINES, TUNING
from warpsmith.backends.targets import NVPTX, TARGETS, Codegen, PtxVersion, Target

HEADER_BYTES = 16
RECORD_BYTES = 16
MOST_RECORDS = 60
MIXED = "mixed"
ENUMERATED, MUTATED = "enumerated", "mutated"  # These stand in the place of a family.
BATCH = 32  # Seeded recipes come in runs of this many with one architecture, so that ptxas can take them together.
PIPELINES = {target.name: tuning.pipelines for target, tuning in TUNING.items()}


@dataclass(frozen=True)
class Recipe:
    header: bytes
    records: tuple[bytes, ...]
    family: str = MIXED
    skipped: frozenset[int] = frozenset()  # Records that build nothing but keep their place in a block.
    favoured: tuple[str, ...] = ()  # Features, by name, that make up a large share of the kernel.


@dataclass(frozen=True, init=False)
class Profile:
    """What the kernels are for. Where `ptx`, `level`, `passes` or `isel` is None, each recipe chooses its own."""

    release: int
    target: Target
    architectures: Mapping[str, PtxVersion]  # With the oldest PTX for each.
    ptx_versions: tuple[PtxVersion, ...]  # The newest is the default.
    ptx: PtxVersion | None
    level: int | None
    passes: str | None
    pipelines: tuple[str, ...]
    widest: int  # Bits in an integer.
    isel: str | None
    others: tuple[str, ...]  # More architectures, for enumerated kernels alone.
    support: Support = field(compare=False)

    def __init__(
        self,
        release: int = 22,
        target: Target | str = NVPTX,
        architectures: Mapping[str, PtxVersion] | None = None,
        ptx_versions: tuple[PtxVersion, ...] = ((7, 3), (7, 8), (8, 6), (9, 0)),
        ptx: PtxVersion | None = None,
        level: int | None = None,
        passes: str | None = None,
        pipelines: tuple[str, ...] = DEFAULT_PIPELINES,
        widest: int = 256,
        isel: str | None = None,
        others: tuple[str, ...] = (),
        support: Support | None = None,
    ) -> None:
        """Takes a target or its name, whose architectures are the default. Raises ValueError for another's option."""
        name = target if isinstance(target, str) else target.name
        if name not in TARGETS:
            raise ValueError(f"there is no generator for the target '{name}'; the targets are {', '.join(TARGETS)}")
        if architectures is None:
            architectures = {
                arch: oldest for arch, oldest in TARGETS[name].architectures.items() if oldest <= (ptx or oldest)
            }
        vars(self).update(  # A frozen dataclass refuses assignments.
            release=release,
            target=TARGETS[name],
            architectures=architectures,
            ptx_versions=ptx_versions,
            ptx=ptx,
            level=level,
            passes=passes,
            pipelines=pipelines,
            widest=widest,
            isel=isel,
            others=others,
            support=support or Support(TARGETS[name], release),
        )
        self._check_options()

    def _check_options(self) -> None:
        target, tuning = self.target, TUNING[self.target]
        if not self.architectures and self.ptx:
            raise ValueError(f"no architecture of {target.name} takes PTX {self.ptx}")
        for arch in self.architectures:
            if Codegen(arch).target is not target:
                raise ValueError(f"{target.name} has no architecture '{arch}'; its default is {target.default_arch}")
        if self.ptx and not tuning.older_ptx_share:
            raise ValueError(f"{target.name} has no PTX, so `ptx` must be None")
        if self.isel and not tuning.global_isel_share:
            raise ValueError(f"{target.name} has no choice of instruction selector, so `isel` must be None")
        if self.isel not in (None, "dag", "global"):
            raise ValueError(f"`isel` takes 'dag' or 'global', not {self.isel!r}")

    def on(self, arch: str) -> Profile:
        """For one architecture. One that it does not list gets the newest PTX."""
        return replace(self, architectures={arch: self.architectures.get(arch, self.ptx_versions[-1])})

    @staticmethod
    def of(target: Target | str, release: int = 22) -> Profile:
        """For a target's kernels where there is no compiler to ask."""
        return Profile(release, target)


def seeded_recipe(seed: int, index: int, family: str = MIXED) -> Recipe:
    """The recipe at a place in a seeded stream."""
    source = random.Random(f"{seed} {index}")
    arch = hashlib.sha256(f"{seed} {index // BATCH}".encode()).digest()[:1]
    count = source.randint(3, 8) if source.random() < 0.25 else source.randint(8, 24)
    header = arch + source.randbytes(HEADER_BYTES - 1)
    return Recipe(header, tuple(source.randbytes(RECORD_BYTES) for _ in range(count)), family)
