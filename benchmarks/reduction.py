"""Minimizes the original of each finding in a run's folder, with llvm-reduce beside it on the crashes.

Times are CPU seconds, those of child processes included. llvm-reduce keeps a candidate if llc prints
the same first line of complaint, or with none dies of the same signal.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

from fuzz.triage.minimize import minimize
from fuzz.triage.problem import Problem
from oracles.judge import task_for
from oracles.reference import Stop, interpret
from oracles.subject import judge_subject, with_any_arguments
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Verdict
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.source import read_subjects, subjects_in

Row = tuple[int, float, bool]  # Instructions, seconds, and whether the result is defined.


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def _is_defined(case: Case, release: int) -> bool:
    try:
        interpret(case, release, most_steps=20_000)
    except Stop:
        return False
    return True


def _with_llvm_reduce(tools: Toolchain, case: Case, reducer: str) -> Row:
    codegen = tools.resolve(case.codegen)
    ended = tools.compiler.run(task_for(tools.compiler, case, codegen))
    complaint = re.search(r"LLVM ERROR: (Cannot select|.*)", ended.errors)
    node = re.search(r"Cannot select: \S+ \S+ = (\w+)", ended.errors)
    wanted = node[1] if node else complaint[1] if complaint else "Stack dump"
    llc = shlex.join(
        [
            tools.compiler.name,
            f"-mcpu={codegen.arch}",
            f"-mattr={codegen.features}",
            f"-O{codegen.level}",
            "-o",
            "/dev/null",
        ]
    )
    with tempfile.TemporaryDirectory() as folder:
        test, source, result = (Path(folder, name) for name in ("test", "in.ll", "out.ll"))
        test.write_text(
            f'#!/bin/bash\nerrors=$(LLVM_DISABLE_SYMBOLIZATION=1 {llc} "$1" 2>&1)\n'
            f'[ $? = {128 - (ended.status or 0)} ] && grep -qF {shlex.quote(wanted)} <<< "$errors"\n'
        )
        test.chmod(0o755)
        source.write_text(case.ir(tools.release))
        started = _cpu_seconds()
        subprocess.run([reducer, f"--test={test}", str(source), "-o", str(result)], capture_output=True, check=False)
        seconds, text = _cpu_seconds() - started, (result if result.exists() else source).read_text()
    size = len(re.findall(r"^ +[%a-z]", text, re.MULTILINE))
    try:  # Its arguments are lost, so any that can be made up will do.
        subjects = subjects_in(text, Flags())
        return (
            size,
            seconds,
            all(_is_defined(with_any_arguments(one, tools.release), tools.release) for one in subjects),
        )
    except UserError:
        return size, seconds, False


def _line(title: str, rows: list[Row]) -> str:
    sizes, seconds, defined = zip(*rows, strict=True)
    cells = (title, len(rows), statistics.median(sizes), max(sizes), sum(defined), f"{statistics.median(seconds):.1f}")
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("findings", type=Path, help="the --out folder of a run")
    parser.add_argument("--compiler", required=True, help="the llc of that run")
    parser.add_argument("--llvm-reduce", required=True)
    parser.add_argument("--most", type=int, default=24, help="findings to take, spread evenly over the folder")
    parser.add_argument("--crashes", type=int, default=6, help="how many of them llvm-reduce gets")
    options = parser.parse_args()
    paths = sorted(options.findings.glob("*/original.ll"))
    ours: list[Row] = []
    crashes: list[Row] = []
    theirs: list[Row] = []
    with Toolchain(Setup(options.compiler, executor="emulator")) as tools:
        for path in dict.fromkeys(paths[at * len(paths) // options.most] for at in range(options.most)):
            case, result = judge_subject(tools, read_subjects(path)[0])
            started, problem = _cpu_seconds(), Problem(tools, case, result)
            minimize(problem)
            ours.append((problem.case.size, _cpu_seconds() - started, _is_defined(problem.case, tools.release)))
            if result.verdict is Verdict.CRASH and not case.codegen.passes and len(theirs) < options.crashes:
                crashes.append(ours[-1])
                theirs.append(_with_llvm_reduce(tools, case, options.llvm_reduce))
            print(path.parent.name, case.size, ours[-1], flush=True)
    print("| Reducer | Findings | Median size | Largest | Defined | Median CPU seconds |\n" + "| --- " * 6 + "|")
    for title, rows in (
        ("Warpsmith", ours),
        ("Warpsmith, on the crashes", crashes),
        ("llvm-reduce, on the same", theirs),
    ):
        if rows:
            print(_line(title, rows))


if __name__ == "__main__":
    main()
