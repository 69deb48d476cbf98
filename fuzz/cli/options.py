"""The options that several commands share."""

from __future__ import annotations

from typing import Annotated

from typer import Option

Compiler = Annotated[
    str, Option(metavar="NAME", help="llvmlite, an llc, a build folder, a libLLVM, llvm:N, triton or nvvm.")
]
Opt = Annotated[str | None, Option(metavar="PATH", help="The opt for --passes, if not the one beside the llc.")]
Ptxas = Annotated[str | None, Option(metavar="PATH", help="Another ptxas than the wheel's.")]
Executor = Annotated[
    str, Option(metavar="auto|cuda|emulator", help="What runs the PTX. auto takes a GPU if there is one.")
]
Target = Annotated[
    str | None, Option(metavar="NAME", help="The target, nvptx. A file's own triple decides if it has one.")
]
Arch = Annotated[str | None, Option(metavar="sm_80", help="The GPU architecture.")]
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
        "--arg", metavar="zeros:N|hex:BYTES", help="One per parameter: a pointer's buffer, or the bytes of a value."
    ),
]
Seed = Annotated[int | None, Option(metavar="N", help="The seed. Left out, one is drawn and printed.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines, and nothing else, on standard output.")]
LlcArgs = Annotated[list[str] | None, Option("--llc-arg", metavar="FLAG", help="One more flag for llc. Repeat it.")]
ShrinkTime = Annotated[str, Option("--time", metavar="10m", help="The most time to spend shrinking.")]
