"""NVIDIA's assembler: the judge of whether PTX is valid, and the maker of cubins."""

from __future__ import annotations

import importlib.util
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from warpsmith.backends.compiler import Capabilities
from warpsmith.backends.process import Exit, run_tool
from warpsmith.backends.targets import NVPTX, PtxVersion, sm_number
from warpsmith.errors import UserError

CudaRelease = tuple[int, int]

_IN_WHEELS = ("cu13/bin/ptxas", "cuda_nvcc/bin/ptxas")  # Of nvidia-cuda-nvcc, and of nvidia-cuda-nvcc-cu12.
_TOOLKITS = Path("/usr/local")
# From the PTX ISA's release history. In every other release since CUDA 11.0, CUDA x.y reads PTX (x - 4).y.
_IRREGULAR_RELEASES = {(12, 6): (8, 5), (12, 7): (8, 6), (12, 8): (8, 7), (12, 9): (8, 8)}
_LAST_MINORS = {6: 5, 7: 8, 8: 8}  # Of each major version of PTX, for a ptxas that cannot list its versions.

# Only plain names are renamed, so that renaming cannot cure an illegal one. Three opcodes look plain.
_PLAIN_NAME = r"(?!(?:ex2|lg2|lop3)\b)(k|[a-z_]+\d+)(?![$\w])"
_FUNCTION = r"\.entry|\.func(?:\s*\([^)]*\))?"
_VARIABLE = r"\.(?:global|const|shared)(?:\s+[.\d]\S*)+"
_PLAIN_DEFINITION = re.compile(rf"^[ \t]*(?:\.\w+\s+)*?(?:{_FUNCTION}|{_VARIABLE})\s+{_PLAIN_NAME}", re.MULTILINE)
_DEFINITION = re.compile(rf"^[ \t]*(?:\.\w+\s+)*?(?:{_FUNCTION}|{_VARIABLE})\s+([\w$%]+)", re.MULTILINE)
_EXPORT = re.compile(r"^[ \t]*\.(?:visible|weak|common|extern|entry)\b", re.MULTILINE)
_NEEDS_LINKING = re.compile(r"\.extern\s+\.(?!shared)")
_SUFFIX = "_of_text"
# What ptxas says where LLVM does not check the processor.
NEEDS_ANOTHER_TARGET = re.compile(r"requires (\.target|PTX ISA)|not supported (on \.target|starting from PTX ISA)")


def installed_ptxas() -> list[str]:
    """The paths of the wheels' ptxas, and then of the CUDA toolkits'."""
    package = importlib.util.find_spec("nvidia")
    folders = package.submodule_search_locations or [] if package else []
    in_wheels = [f"{folder}/{path}" for path in _IN_WHEELS for folder in folders]
    in_toolkits = map(str, sorted(_TOOLKITS.glob("cuda*/bin/ptxas")))
    return list(dict.fromkeys(filter(None, map(shutil.which, [*in_wheels, "ptxas", *in_toolkits]))))


def newest_ptx(cuda: CudaRelease) -> PtxVersion:
    """The newest that the driver and the ptxas of a CUDA release read."""
    return _IRREGULAR_RELEASES.get(cuda, (cuda[0] - 4, cuda[1]))


def assembler_arch(arch: str) -> str:
    """ptxas has dropped the oldest GPUs, but still reads their PTX when it assembles for a newer one."""
    oldest = next(iter(NVPTX.architectures))
    return oldest if sm_number(arch) < sm_number(oldest) else arch


class Ptxas:
    def __init__(self, name: str) -> None:
        if not (path := shutil.which(name)):
            raise UserError(f"--ptxas {name} was not found, as a path or on PATH")
        self.path = path
        if not (match := re.search(r"\bV((\d+)\.(\d+)\S*)", run_tool([path, "--version"]).output)):
            raise UserError(f"--ptxas {name} is not a ptxas: its --version names no CUDA release")
        self.version = match[1]
        self.release: CudaRelease = int(match[2]), int(match[3])
        # The allowed values are quoted. The prose around them also names architectures that it has dropped.
        architectures = frozenset(re.findall(r"'(sm_\d+[af]?)'", run_tool([path, "--help"]).output))
        self.capabilities = Capabilities(architectures, self._ptx_versions())

    def _ptx_versions(self) -> frozenset[PtxVersion]:
        if listed := re.findall(r"(\d+)\.(\d)", run_tool([self.path, "--list-version"]).output):
            return frozenset((int(major), int(minor)) for major, minor in listed)
        newest = newest_ptx(self.release)  # CUDA 12's ptxas lacks that option.
        known = [(major, minor) for major, last in _LAST_MINORS.items() for minor in range(last + 1)]
        return frozenset(version for version in [*known, newest] if version <= newest)

    def assemble(self, ptx: str, arch: str, level: int = 3) -> tuple[Exit, bytes]:
        """How ptxas ended, and the cubin if it made one."""
        return self._run([ptx], arch, level)

    def assemble_together(self, texts: Sequence[str], arch: str, level: int = 3) -> tuple[dict[int, str], bytes]:
        """One cubin with the kernels of several texts, and those texts by index, as they were renamed.

        A text that cannot share a cubin is left out. If ptxas fails, all are.
        """
        renamed = _renamed_apart(texts)
        cubin = self._run(list(renamed.values()), arch, level)[1] if renamed else b""
        return renamed if cubin else {}, cubin

    def validate(self, texts: Sequence[str], arch: str) -> list[Exit]:
        """How ptxas ends on each text alone.

        Starting it costs as much as ten small kernels, so texts go in together first. If it accepts them, each is
        valid. If not, it gets smaller groups, down to one text.
        """
        if len(texts) <= 1:
            return [self._run([text], arch, 0)[0] for text in texts]
        alone, found = {index for index, text in enumerate(texts) if not _can_share(text)}, dict[int, Exit]()
        if not alone:
            together, _ = self._run([_renamed(text, index) for index, text in enumerate(texts)], arch, 0)
            if together.status == 0:
                return [Exit(0)] * len(texts)
            for index, complaints in _complaints_by_text(together).items():
                if all(map(NEEDS_ANOTHER_TARGET.search, complaints)):  # No other text can be the cause of that.
                    found[index] = replace(together, errors="".join(f"ptxas 0.ptx, {one}\n" for one in complaints))
                else:
                    alone.add(index)
        rest = [index for index in range(len(texts)) if index not in alone and index not in found]
        groups = [[index] for index in alone] + [rest] if alone or found else [rest[::2], rest[1::2]]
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


def _complaints_by_text(ended: Exit) -> dict[int, list[str]]:
    found = defaultdict(list)
    for index, complaint in re.findall(r"\b(\d+)\.ptx, (line \d+; (?:error|fatal).*)", ended.errors):
        found[int(index)].append(complaint)
    return found


def _can_share(text: str) -> bool:
    """Whether renaming keeps it apart from the other texts of one call.

    ptxas lets a text use whatever another exports or declares as external, even with no declaration of its own.
    """
    if _NEEDS_LINKING.search(text) or _SUFFIX in text:
        return False
    return all(_PLAIN_DEFINITION.match(text, export.start()) for export in _EXPORT.finditer(text))


def _renamed(text: str, index: int) -> str:
    for name in set(_PLAIN_DEFINITION.findall(text)):
        # An expression that starts with a literal is searched for ten times as fast.
        text = re.sub(rf"{name}(?<![%.$\w]{name})(?![$\w])", f"{name}{_SUFFIX}{index}", text)
    return text


def _renamed_apart(texts: Sequence[str]) -> dict[int, str]:
    """Those that can run from one cubin. In that, even local symbols of one name become one symbol."""
    found, defined = {}, set[str]()
    for index, text in enumerate(texts):
        if _can_share(text) and defined.isdisjoint(names := _DEFINITION.findall(renamed := _renamed(text, index))):
            found[index] = renamed
            defined.update(names)
    return found
