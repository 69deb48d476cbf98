"""Buries small wrong-code kernels in live code, and measures how far the minimizer digs them out."""

from __future__ import annotations

import argparse
import random
import time
from dataclasses import replace
from pathlib import Path

from fuzz.triage.cases import with_argument, with_function
from fuzz.triage.minimize import minimize
from fuzz.triage.problem import Problem
from oracles.judge import judge
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.case import Case
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.model import Constant, Instruction, Local
from warpsmith.ir.types import I32, PTR, VOID, IntType
from warpsmith.source import read_subjects

_SAMPLES = (
    "fptoui-i1",
    "frem-inexact",
    "gep-offset-through-trunc",
    "guarded-shift-i64-amount",
    "lsv-narrow-index-wrap",
)
_OPERATIONS = ("add", "xor", "mul", "sub")


def buried(path: Path, count: int, seed: int = 0) -> Case:
    """The kernel of one block, among `count` instructions that each reach an output.

    They are spread between its own. Its last stored integer is mixed into them, and is only seen through them.
    """
    source = random.Random(seed)
    case = with_any_arguments(read_subjects(path)[0], NEWEST)
    case, noise = with_argument(case, PTR, source.randbytes(4))
    case, out = with_argument(case, PTR, bytes(4 * count))
    *own, last = case.entry.parameters  # Stores that might alias would keep the kernel's own loads apart.
    case = with_function(case, replace(case.entry, parameters=(*own, replace(last, attributes=("noalias",)))))
    (block,) = case.entry.blocks
    instructions = [Instruction("load", I32, (noise,), "n0", align=4)]
    values, total = [instructions[0].result], count + len(block.instructions)

    def add(op: str, *operands: Local | Constant, subject: IntType | None = None) -> Local:
        instructions.append(
            Instruction(op, PTR if subject else I32, operands, f"n{len(instructions)}", subject=subject)
        )
        return instructions[-1].result

    def publish() -> None:
        instructions.append(
            Instruction(
                "store",
                VOID,
                (values[-1], add("getelementptr", out, Constant(I32, len(instructions) % count), subject=I32)),
                align=4,
            )
        )

    last_store = max(at for at, instruction in enumerate(block.instructions) if instruction.op == "store")
    for at, instruction in enumerate(block.instructions[:-1]):
        stored = instruction.operands[0]
        if at == last_store and isinstance(stored, Local) and isinstance(stored.type, IntType):
            word = stored if stored.type == I32 else add("trunc" if stored.type.bits > 32 else "zext", stored)
            values.append(add("add", values[-1], word))
            publish()
        else:
            instructions.append(instruction)
        while len(instructions) < total * (at + 1) // (len(block.instructions) - 1):
            others: list[Local | Constant] = [*values[-8:-1], Constant(I32, source.getrandbits(32) | 1)]
            values.append(add(source.choice(_OPERATIONS), values[-1], source.choice(others)))
            if source.random() < 0.1:
                publish()
    publish()
    return with_function(
        case, replace(case.entry, blocks=(replace(block, instructions=(*instructions, block.instructions[-1])),))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="llvmlite")
    with Toolchain(Setup(parser.parse_args().compiler, executor="emulator")) as tools:
        print("| Bug | Instructions | Buried | Minimized | Seconds |\n| --- | --- | --- | --- | --- |")
        for name in _SAMPLES:
            path = Path(__file__).parents[1] / f"tests/data/known-bugs/{name}.ll"
            case, started = buried(path, 300), time.monotonic()
            problem = Problem(tools, case, judge(tools, case))
            if not problem.result.verdict.is_finding:
                raise SystemExit(f"{name} does not fail once it is buried")
            minimize(problem)
            size = read_subjects(path)[0].case.size
            print(
                f"| `{name}` | {size} | {case.size} | {problem.case.size} | {time.monotonic() - started:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
