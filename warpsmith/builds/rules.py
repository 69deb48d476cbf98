"""What a backend's build is made of, as the files of a folder in which Ninja can run."""

from __future__ import annotations

import io
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import PurePosixPath

from ninja.ninja_syntax import Writer, escape

from warpsmith.builds import edges, patterns
from warpsmith.builds.package import Package
from warpsmith.builds.sources import TOOLS

LIBRARY = "lib/libLLVM.so"
PROGRAMS = {f"bin/{PurePosixPath(folder).name}": folder for folder in TOOLS}
_PARTS = {"Target": "TARGET", "AsmPrinter": "ASM_PRINTER", "AsmParser": "ASM_PARSER", "Disassembler": "DISASSEMBLER"}
_COMMON_HEADERS = (
    *("IR/IRBuilder", "IR/InstVisitor", "IR/IntrinsicInst", "IR/Module", "IR/PassManager", "Support/CommandLine"),
    *("CodeGen/MachineFunctionPass", "CodeGen/SelectionDAG", "CodeGen/TargetInstrInfo", "CodeGen/TargetLowering"),
    *("Analysis/TargetTransformInfo", "MC/MCStreamer", "Support/Debug", "Target/TargetMachine"),
)
# Debug output calls dump(), which libraries without assertions do not have.
_NO_DEBUG_OUTPUT = "#undef DEBUG_WITH_TYPE\n#define DEBUG_WITH_TYPE(...) do {} while (false)\n"
# Counters say which lines ran, for reports. They are written only if LLVM_PROFILE_FILE asks for it, and then as they
# count, so that a crash loses none. Flags say which edges one compile took, for feedback.
_COUNTERS = (
    *("-fprofile-instr-generate=/dev/null", "-fcoverage-mapping", "-fprofile-list=profile.list"),
    *("-mllvm", "-runtime-counter-relocation"),
)
_FLAGS = ("-fsanitize-coverage=edge,no-prune,inline-bool-flag,pc-table", "-gline-tables-only")


@dataclass(frozen=True)
class Design:
    backend: str  # A folder of llvm/lib/Target.
    has_assertions: bool = True
    has_coverage: bool = False
    also: tuple[str, ...] = ()  # Files and folders of llvm/lib that are compiled in place of the packaged ones.

    @property
    def folder(self) -> str:
        return f"llvm/lib/Target/{self.backend}"

    @property
    def checkers(self) -> tuple[str, ...]:
        """Built for their assertions alone. Without this one's, a pass that deletes a value in use fails by chance."""
        return ("llvm/lib/IR/Value.cpp",) if self.has_assertions else ()

    @property
    def outputs(self) -> list[str]:
        return [LIBRARY, *PROGRAMS, *([edges.TABLE] if self.has_coverage else [])]

    def compiles(self, name: str) -> bool:
        return any(PurePosixPath(name).is_relative_to(part) for part in (self.folder, *self.also))


def build_files(design: Design, package: Package, sources: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those that go beside the sources."""
    measured = [f"{part}*" for part in (design.folder, *design.also)] + [f"*{patterns.GENERATED}"]
    texts = dict(_configuration(design, sources)) | {
        "common.h": "".join(f'#include "llvm/{name}.h"\n' for name in _COMMON_HEADERS) + _NO_DEBUG_OUTPUT,
        "exports": "{ global: LLVM*; local: *; };\n",
        "profile.list": "".join(f"source:{pattern}=allow\n" for pattern in measured) + "default:forbid\n",
        "flags.c": resources.files(__package__).joinpath("flags.c").read_text(),
        "build.ninja": _ninja_file(design, package, sources),
    }
    return {name: text.encode() for name, text in texts.items()}


def _configuration(design: Design, sources: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """These hide the package's lists of targets and plugins, so that the tools initialize this backend alone."""
    code = b"".join(text for name, text in sources.items() if name.startswith(design.folder))
    native = "".join(f"#undef LLVM_NATIVE_{part.upper()}\n" for part in _PARTS)
    for part, macro in _PARTS.items():
        has_part = re.search(rf"\bLLVMInitialize{design.backend}{part}\b".encode(), code)
        entry = f"LLVM_{macro}({design.backend})\n" if has_part else ""
        yield f"config/llvm/Config/{part}s.def", f"{entry}#undef LLVM_{macro}\n{native}"
    yield "config/llvm/Support/Extension.def", "#undef HANDLE_EXTENSION\n"


def tablegen_runs(cmake: str) -> Iterator[tuple[str, str, list[str]]]:
    """From a CMakeLists.txt: the input, the output and the options of each."""
    definitions = ""
    for command, arguments in re.findall(r"(set\(LLVM_TARGET_DEFINITIONS|tablegen\(LLVM)\s+([^)]*)\)", cmake):
        first, *options = shlex.split(arguments, comments=True)
        if command.startswith("set"):
            definitions = first
        else:
            yield definitions, first, options


def _command(*words: str) -> str:
    return escape(shlex.join(words))


def _python(module: str, *arguments: str) -> str:
    """The interpreter comes from the environment, so that another one leaves a build as it is."""
    return '"$$PYTHON" ' + _command("-P", "-m", module, *arguments)


def _ninja_file(design: Design, package: Package, sources: Mapping[str, bytes]) -> str:
    ninja = Writer(text := io.StringIO(), width=1 << 20)  # type: ignore[arg-type]
    generated = _add_tablegen(ninja, design, package, sources[f"{design.folder}/CMakeLists.txt"].decode())
    flags = ["-Iconfig", "-Igen", f"-I{design.folder}", *package.words("--cxxflags"), "-O0", "-fPIC", "-w"]
    flags += ["-ffile-compilation-dir=.", "-UNDEBUG" if design.has_assertions else "-DNDEBUG"]
    compiler = _command(package.tool("clang++"), *flags)
    for name, options in (("precompile", "-fpch-instantiate-templates -xc++-header"), ("compile", "$extra -c")):
        command = f"{compiler} {options} -MMD -MF $out.d $in -o $out"
        ninja.rule(name, command, f"{name} $in", depfile="$out.d", deps="gcc")
    ninja.build(["common.h.pch"], "precompile", ["common.h"])

    def objects(names: list[str], *extra: str) -> list[str]:
        options = {"extra": _command("-include-pch", "common.h.pch", *extra)}
        for name in names:
            ninja.build([f"obj/{name}.o"], "compile", [name], ["common.h.pch"], generated, options)
        return [f"obj/{name}.o" for name in names]

    code = sorted((name for name in sources if name.endswith(".cpp")), key=lambda name: -len(sources[name]))
    backend = objects(list(filter(design.compiles, code)), *((*_COUNTERS, *_FLAGS) if design.has_coverage else ()))
    backend += objects([name for name in design.checkers if not design.compiles(name)])
    if design.has_coverage:
        ninja.rule("runtime", f"{_command(package.tool('clang'))} -fPIC -c $in -o $out", "compile $in")
        ninja.build(["obj/flags.o"], "runtime", ["flags.c"])
        backend.append("obj/flags.o")
        locate = _python(edges.__name__, LIBRARY, package.tool("llvm-symbolizer"))
        ninja.rule("locate", locate, "locate the edges")
        ninja.build([edges.TABLE], "locate", [LIBRARY])
    linker = [package.tool("clang++"), "-fuse-ld=lld", "-Wl,--gc-sections,--as-needed"]
    linker += _COUNTERS[:1] if design.has_coverage else ()
    ninja.rule("link", f"{_command(*linker)} $extra -o $out $in {_command(*package.libraries())}", "link $out")
    shared = _command("-shared", "-Wl,--undefined-glob=LLVM*,--version-script=exports,-z,defs")
    ninja.build([LIBRARY], "link", backend, variables={"extra": shared})
    for program, folder in PROGRAMS.items():
        ninja.build([program], "link", backend + objects([name for name in code if name.startswith(f"{folder}/")]))
    return text.getvalue()


def _add_tablegen(ninja: Writer, design: Design, package: Package, cmake: str) -> list[str]:
    folders = (design.folder, str(package.prefix / "include"), "llvm/lib/Target")
    tablegen = _command(package.tool("llvm-tblgen"), *(f"-I{folder}" for folder in folders))
    command = f"{tablegen} $options $in -d $out.d -o $out.new $then && (cmp -s $out.new $out || cp $out.new $out)"
    command += " && sed -i '1s/\\.new:/:/' $out.d"
    ninja.rule("tablegen", command, "generate $out", depfile="$out.d", deps="gcc", restat=True)
    outputs = []
    for definitions, output, options in tablegen_runs(cmake):
        variables = {"options": _command(*options)}
        if design.has_coverage and output.endswith(patterns.GENERATED):
            variables["options"] = _command(*options, "-instrument-coverage")
            variables["then"] = "&& " + _python(patterns.__name__, f"gen/{output}.new")
        outputs.append(f"gen/{output}")
        ninja.build(outputs[-1:], "tablegen", [f"{design.folder}/{definitions}"], variables=variables)
    return outputs
