"""The verdict on valid SPIR-V. A driver's wrong result is charged to LLVM only if the SPIR-V itself is wrong."""

from __future__ import annotations

from dataclasses import replace

from oracles.comparison import WRONG_BYTES, wrong_bytes
from oracles.reference import Expectation
from oracles.refinement import refine
from oracles.verdict import Result, Verdict
from oracles.vulkan.executor import NAME, Vulkan
from oracles.vulkan.reader import Unreadable, as_ir
from warpsmith.case import Case


def read_back(case: Case, binary: bytes, expectation: Expectation, release: int) -> Result:
    """What the SPIR-V computes by its specification, against what the IR does."""
    try:
        return refine(case, expectation, as_ir(binary), release, "spirv")
    except Unreadable as lack:
        return Result(Verdict.INCONCLUSIVE, f"{lack} is not modelled")


def run_on_vulkan(vulkan: Vulkan, case: Case, binary: bytes, expectation: Expectation, release: int) -> Result:
    run = vulkan.run(case, binary)
    if run.obstacle:
        return Result(Verdict.INCONCLUSIVE, run.obstacle, expected=expectation.buffers)
    result = Result(Verdict.OK, "", "", expectation.buffers, run.buffers, executor=NAME, oracles=(NAME,))
    if not any(map(len, wrong_bytes(expectation, run.buffers))):
        return result
    witness = read_back(case, binary, expectation, release)
    if witness.verdict is Verdict.WRONG_CODE:
        return replace(result, verdict=Verdict.WRONG_CODE, signature=WRONG_BYTES, detail=witness.detail)
    blame = witness.signature or "the SPIR-V itself is not wrong"
    return replace(
        result, verdict=Verdict.INCONCLUSIVE, signature=f"the driver gives other bytes, but {blame}", executor=""
    )
