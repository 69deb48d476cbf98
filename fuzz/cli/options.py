"""The options that several commands share."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from itertools import chain
from typing import Annotated

from typer import Option

from oracles.toolchain import Setup
from warpsmith.flags import Flags, read_arguments, read_version

Compiler = Annotated[
    str, Option(metavar="NAME", help="llvmlite, an llc, a build folder, a libLLVM, llvm:N, triton or nvvm.")
]
Opt = Annotated[str | None, Option(metavar="PATH", help="The opt for --passes, if not the one beside the llc.")]
Ptxas = Annotated[str | None, Option(metavar="PATH", help="Another ptxas than the wheel's.")]
Executor = Annotated[
    str, Option(metavar="auto|cuda|emulator", help="What runs the PTX. auto takes a GPU if there is one.")
]
Target = Annotated[
    str | None,
    Option(metavar="NAME", help="nvptx (default), amdgpu, spirv or dxil. A file's own triple decides if it has one."),
]
Arch = Annotated[str | None, Option(metavar="sm_80", help="The GPU architecture, such as sm_90 or gfx942.")]
Isel = Annotated[str | None, Option(metavar="dag|global", help="For amdgpu: SelectionDAG or GlobalISel.")]
Ptx = Annotated[str | None, Option(metavar="7.5", help="The PTX ISA version.")]
Level = Annotated[
    int | None, Option("-O", min=0, max=3, metavar="0..3", help="The code generator's optimization level.")
]
Passes = Annotated[str | None, Option(metavar="PIPELINE", help="Middle-end passes to run first, in opt's syntax.")]
Kernel = Annotated[str | None, Option(metavar="NAME", help="The kernel or function to run.")]
Grid = Annotated[int | None, Option(metavar="N", help="Blocks in the launch.")]
Block = Annotated[int | None, Option(metavar="N", help="Threads in a block.")]
Shared = Annotated[int | None, Option(metavar="BYTES", help="Dynamic shared memory.")]
Arguments = Annotated[
    list[str] | None,
    Option(
        "--arg",
        metavar="zeros:N|hex:BYTES",
        help="One per parameter: a pointer's buffer, or a value's bytes. Or one per binding.",
    ),
]
Seed = Annotated[int | None, Option(metavar="N", help="The seed. Left out, one is drawn and printed.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines, and nothing else, on standard output.")]
LlcArgs = Annotated[list[str] | None, Option("--llc-arg", metavar="FLAG", help="One more flag for llc. Repeat it.")]
ShrinkTime = Annotated[str, Option("--time", metavar="10m", help="The most time to spend shrinking.")]


def tool_options(
    compiler: Compiler = "llvmlite",
    opt: Opt = None,
    llc_args: LlcArgs = None,
    ptxas: Ptxas = None,
    executor: Executor = "auto",
) -> Setup:
    return Setup(compiler, opt, ptxas, executor, llc_args=tuple(llc_args or ()))


def codegen_options(
    target: Target = None,
    arch: Arch = None,
    ptx: Ptx = None,
    level: Level = None,
    passes: Passes = None,
    isel: Isel = None,
) -> Flags:
    return Flags(target, arch, read_version(ptx), level, passes, isel=isel)


def launch_options(
    kernel: Kernel = None, grid: Grid = None, block: Block = None, shared: Shared = None, arguments: Arguments = None
) -> Flags:
    return Flags(kernel=kernel, grid=grid, block=block, shared=shared, arguments=read_arguments(arguments))


Command = Callable[..., None]


def taking(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command each group's parameters as options, and passes it what the group makes of them.

    An option that the command declares itself is the command's own.
    """

    def decorate(command: Command) -> Command:
        own = {
            name: one
            for name, one in inspect.signature(command, eval_str=True).parameters.items()
            if name not in groups
        }
        shared = {
            name: [one for one in inspect.signature(group, eval_str=True).parameters.values() if one.name not in own]
            for name, group in groups.items()
        }

        def expanded(**given: object) -> None:
            made = {
                name: group(**{one.name: given.pop(one.name) for one in shared[name]}) for name, group in groups.items()
            }
            command(**given, **made)

        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in chain(own.values(), *shared.values())]
        expanded.__name__, expanded.__doc__ = command.__name__, command.__doc__
        expanded.__annotations__ = {one.name: one.annotation for one in parameters}
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return expanded

    return decorate


for_files = taking(setup=tool_options, codegen=codegen_options, launch=launch_options)
for_generating = taking(setup=tool_options, flags=codegen_options)
