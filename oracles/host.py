"""LLVM's JIT for the host, as a witness for the reference. Only for kernels that the reference finds defined."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from oracles.buffers import Buffer, Buffers
from oracles.targets import pipeline_for
from warpsmith import limits
from warpsmith.backends.process import python_child, run_tool
from warpsmith.case import Case
from warpsmith.harness.wrapper import wrapper_for
from warpsmith.ir.model import KERNEL_CONVENTIONS, Module
from warpsmith.ir.printer import print_module

# The host has no GPU intrinsics, another va_list and its own idea of assembly, and must not run constructors.
_FOREIGN = re.compile(r"@llvm\.(nvvm|va_start|global_[cd]tors)|\basm\b")


def can_run(case: Case) -> bool:
    return pipeline_for(case.target).runs_on_host and case.launch.threads == 1 and not _FOREIGN.search(case.ir())


def _request(case: Case) -> str:
    plain = replace(
        case.entry, prefix=tuple(word for word in case.entry.prefix if word not in KERNEL_CONVENTIONS), annotations=()
    )
    wrapper = replace(wrapper_for(plain, case.target, case.module), prefix=())
    functions = (*(plain if one is case.entry else one for one in case.module.functions), wrapper)
    module = Module(functions, case.module.variables, others=case.module.others)
    arguments = [data.hex() for data in case.arguments]
    return json.dumps([print_module(module), wrapper.name, arguments, case.links, len(case.entry.parameters)]) + "\n"


def run_on_host(cases: Sequence[Case]) -> list[Buffers]:
    """The buffers after each case, up to the first that the host fails on."""
    command, environment = python_child("oracles.host_child")
    ended = run_tool(
        command, "".join(map(_request, cases)), limits.COMPILE_SECONDS + len(cases), environment=environment
    )
    return [
        tuple(Buffer.known(bytes.fromhex(digits)) for digits in json.loads(line)) for line in ended.output.splitlines()
    ]
