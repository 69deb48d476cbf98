"""The AMDGPU emulator: how much of what compiles it runs, what that costs, and how soon it catches a miscompile."""

from __future__ import annotations

import itertools
import time
from collections import Counter

import psutil
import typer

from benchmarks.costs import cpu_seconds, tree_of
from benchmarks.plants import time_plants, trials
from fuzz.campaign.plan import Plan, Request
from oracles.amdgpu.emulator import AmdgpuEmulator
from oracles.toolchain import Setup
from warpsmith.flags import Flags

# Each is in another family of instructions.
PLANTS = {
    "scalar carry": (r"s_addc_u32(?!.*(@|flat_scratch))", "s_add_u32"),
    "signed comparison": (r"v_cmp_lt_i32", "v_cmp_lt_u32"),
    "24-bit multiply": (r"v_mul_i32_i24", "v_mul_u32_u24"),
    "SDWA": (r"(_sdwa .*)sext\((v\d+)\)", r"\1\2"),
    "packed math": (r"(v_pk_\w+16 .*) op_sel_hi:\[1,0\]", r"\1"),
    "float modifier": (r"(v_fma_f32 .*)-(v\d+)", r"\1\2"),
    "LDS offset": (r"(ds_(?:read|load)_b32 .*) offset:\d+", r"\1"),
    "atomic": (r"(global|flat)_atomic_xor", r"\1_atomic_or"),
    "DPP": (r"row_shr:", "row_shl:"),
    "wait count": (r"s_waitcnt vmcnt\(1\)", "s_waitcnt vmcnt(2)"),
}
app = typer.Typer(add_completion=False)


def _plan(seed: int, compiler: str) -> Plan:
    return Plan.make(Request(Setup(compiler).emulated(), Flags(target="amdgpu")), seed)


@app.command()
def cost(count: int = 1000, seed: int = 1, compiler: str = "llvmlite") -> None:
    """Verdicts of the emulator alone, and its CPU time beside the compiler's."""
    plan, emulating, forms = _plan(seed, compiler), 0.0, set[str]()
    triage = plan.triage()
    verdicts: Counter[str] = Counter()
    with triage.tools:
        before = _compiling()
        for trial in itertools.islice(trials(plan, triage), count):
            started = time.process_time()
            result = trial.on(AmdgpuEmulator())
            emulating += time.process_time() - started
            verdicts[f"{result.verdict} {result.signature}"] += 1
            forms |= result.forms
        compiling = _compiling() - before
    for verdict, number in verdicts.most_common():
        print(number, verdict)
    print(
        f"{len(forms)} mnemonics; ms to emulate and to compile:",
        *[f"{1000 * one / count:.1f}" for one in (emulating, compiling)],
    )


def _compiling() -> float:
    children = sum(cpu_seconds(tree_of(child)) for child in psutil.Process().children())
    return float(children + sum(psutil.Process().cpu_times()[2:4]))


@app.command()
def plants(seed: int = 1, seconds: float = 60) -> None:
    """The time, on one core, until a kernel that is right goes wrong with a plant in its assembly."""
    time_plants(PLANTS, _plan(seed, "llvmlite"), AmdgpuEmulator(), seconds)


if __name__ == "__main__":
    app()
