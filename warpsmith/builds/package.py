"""The packaged LLVM that a backend is compiled by and linked with."""

from __future__ import annotations

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from warpsmith.backends.process import run_tool
from warpsmith.errors import UserError

# Besides the packaged targets, these need libraries that the package lacks, or define what others do.
_LEFT_OUT = ("Exegesis", "Interpreter", "OptDriver", "TableGen")


@dataclass(frozen=True)
class Package:
    config: str  # Its llvm-config.
    version: str
    prefix: Path

    @property
    def release(self) -> int:
        return int(self.version.partition(".")[0])

    def tool(self, name: str) -> str:
        return str(self.prefix / "bin" / name)

    def words(self, option: str) -> list[str]:
        return shlex.split(run_tool([self.config, option]).output)

    def libraries(self) -> list[str]:
        """All but its own targets. The system's are those of its libLLVM, so that no more headers are needed."""
        unwanted = tuple(f"libLLVM{name}" for name in (*self.words("--targets-built"), *_LEFT_OUT))
        static = [path for path in sorted(self.prefix.glob("lib/libLLVM*.a")) if not path.name.startswith(unwanted)]
        linked = run_tool(["ldd", str(self.prefix / "lib/libLLVM.so")]).output
        return [*map(str, static), *re.findall(r"=> (/\S+)", linked)]


def packages_for(release: int, has_coverage: bool) -> dict[str, str]:
    """Debian's names, each with a file that shows that it is installed."""
    needed = {
        f"llvm-{release}-dev": "lib/libLLVMCore.a",
        f"clang-{release}": "bin/clang++",
        f"lld-{release}": "bin/ld.lld",
    }
    runtime = {f"libclang-rt-{release}-dev": "lib/clang/*/lib/*/libclang_rt.profile*.a"}
    return needed | runtime if has_coverage else needed


def find_package(release: int, has_coverage: bool = False) -> Package:
    """Raises UserError with what to install."""
    needed, config = packages_for(release, has_coverage), shutil.which(f"llvm-config-{release}")
    if config:
        version, prefix = (run_tool([config, option]).output.strip() for option in ("--version", "--prefix"))
        if not (needed := {name: file for name, file in needed.items() if not any(Path(prefix).glob(file))}):
            return Package(config, version, Path(prefix))
    raise UserError(
        f"building against LLVM {release} needs packages that are not here: apt install {' '.join(needed)}. "
        "If there are none for this release, build LLVM with CMake and pass that folder as --compiler"
    )
