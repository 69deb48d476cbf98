"""NVIDIA's assembler: the judge of whether PTX is valid, and the maker of cubins."""

from __future__ import annotations

import importlib.util
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from warpsmith.backends.compiler import Capabilities
from warpsmith.backends.process import Exit, run_tool
from warpsmith.backends.targets import NVPTX, sm_number
from warpsmith.errors import UserError

_IN_WHEELS = ("cu13/bin/ptxas", "cuda_nvcc/bin/ptxas")
_DEFINITION = re.compile(
    r"^(?:\.\w+\s+)*?(?:\.entry|\.func(?:\s*\([^)]*\))?|\.(?:global|const|shared)(?:\s+[.\d]\S*)+)\s+(k|[a-z_]+\d+)\b",
    re.MULTILINE,
)
_NEEDS_LINKING = re.compile(r"\.extern\s+\.(?!shared)")


def find_ptxas() -> str | None:
    """The wheel's ptxas, or else a CUDA toolkit's."""
    package = importlib.util.find_spec("nvidia")
    folders = package.submodule_search_locations or [] if package else []
    candidates = [f"{folder}/{path}" for folder in folders for path in _IN_WHEELS]
    return next(filter(None, map(shutil.which, [*candidates, "ptxas", "/usr/local/cuda/bin/ptxas"])), None)


def assembler_arch(arch: str) -> str:
    """ptxas has dropped the oldest GPUs, but still reads their PTX when it assembles for a newer one."""
    oldest = next(iter(NVPTX.architectures))
    return oldest if sm_number(arch) < sm_number(oldest) else arch


class Ptxas:
    def __init__(self, name: str) -> None:
        if not (path := shutil.which(name)):
            raise UserError(f"--ptxas {name} was not found, as a path or on PATH")
        self.path = path
        if not (match := re.search(r"\bV(\d+\.\d+\S*)", run_tool([path, "--version"]).output)):
            raise UserError(f"--ptxas {name} is not a ptxas: its --version names no CUDA release")
        self.version = match[1]
        versions = re.findall(r"(\d+)\.(\d)", run_tool([path, "--list-version"]).output)
        self.capabilities = Capabilities(
            frozenset(re.findall(r"\bsm_\d+[af]?", run_tool([path, "--help"]).output)),
            frozenset((int(major), int(minor)) for major, minor in versions),
        )

    def assemble(self, ptx: str, arch: str, level: int = 3) -> tuple[Exit, bytes]:
        """How ptxas ended, and the cubin if it made one."""
        return self._run([ptx], arch, level)

    def assemble_together(self, texts: Sequence[str], arch: str, level: int = 3) -> tuple[list[str], bytes]:
        """The texts as they were renamed, and one cubin with all their kernels unless ptxas made none to load."""
        renamed = _with_distinct_names(texts)
        return renamed, b"" if any(map(_NEEDS_LINKING.search, texts)) else self._run(renamed, arch, level)[1]

    def validate(self, texts: Sequence[str], arch: str) -> list[Exit]:
        """How ptxas ends on each text.

        Starting it costs ten small kernels, so they go in together. Only a run of one text can reject it.
        """
        if len(texts) <= 1:
            return [self._run([text], arch, 0)[0] for text in texts]
        together, _ = self._run(_with_distinct_names(texts), arch, 0)
        if together.status == 0:
            return [Exit(0)] * len(texts)
        blamed = {int(index) for index in re.findall(r"\b(\d+)\.ptx, line \d+; (?:error|fatal)", together.errors)}
        rest = [index for index in range(len(texts)) if index not in blamed]
        groups = [[index] for index in blamed] + [rest] if blamed else [rest[::2], rest[1::2]]
        found: dict[int, Exit] = {}
        for group in groups:
            found.update(zip(group, self.validate([texts[index] for index in group], arch), strict=True))
        return [found[index] for index in range(len(texts))]

    def _run(self, texts: Sequence[str], arch: str, level: int) -> tuple[Exit, bytes]:
        with tempfile.TemporaryDirectory(prefix="warpsmith-") as folder:
            paths = [Path(folder, f"{index}.ptx") for index in range(len(texts))]
            for path, text in zip(paths, texts, strict=True):
                path.write_text(text)
            cubin = Path(folder, "out.cubin")
            mode = ["-c"] if any(map(_NEEDS_LINKING.search, texts)) else []
            ended = run_tool([self.path, f"-arch={arch}", f"-O{level}", *mode, *map(str, paths), "-o", str(cubin)])
            ended = replace(ended, output="", errors=(ended.output + ended.errors).replace(folder + "/", ""))
            return ended, cubin.read_bytes() if ended.status == 0 and cubin.exists() else b""


def _with_distinct_names(texts: Sequence[str]) -> list[str]:
    """Renames the clashing symbols, which ptxas would link. Only plain names, so that no illegal one is cured."""
    defined = [set(_DEFINITION.findall(text)) for text in texts]
    counts = Counter(name for names in defined for name in names)
    renamed = []
    for index, (text, names) in enumerate(zip(texts, defined, strict=True)):
        for name in names:
            if counts[name] > 1:  # An expression that starts with a literal is searched for ten times as fast.
                text = re.sub(rf"{name}(?<![%.$\w]{name})(?![$\w])", f"{name}_{index}", text)  # noqa: PLW2901
        renamed.append(text)
    return renamed
