"""An executor and a validator from another package, through the commands that users run."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# There is no AMD GPU here. This one reads the kernel's IR from a comment that the compiler's wrapper leaves.
PLUGIN = """
from oracles.executor import Execution, Executor
from oracles.reference import Stop, interpret
from oracles.setup import Unavailable
from oracles.symptom import Kind, Stage, Symptom
from oracles.validator import Validator
from oracles.verdict import Result, Verdict
from warpsmith.source import subjects_in
from dataclasses import replace
import os

class Simulator(Executor):
    name = "simulator"

    def run_batch(self, jobs):
        return [self._run(job) for job in jobs]

    def _run(self, job):
        ir = job.artifact.text.partition("; SOURCE")[2]
        case = subjects_in(ir)[0].case
        try:
            case = replace(case, launch=job.launch, arguments=tuple(one.data for one in job.arguments))
            return Execution(self.name, interpret(case, job.release).buffers)
        except Stop as stop:
            return Execution(self.name, obstacle=stop.reason)

class Board(Simulator):
    name = "board"
    is_hardware = True

    @classmethod
    def open(cls, setup):
        if "BOARD" not in os.environ:
            raise Unavailable("no board is plugged in")
        return cls()

    def _run(self, job):
        old, new = os.environ["BOARD"].split(",")
        return super()._run(replace(job, artifact=replace(job.artifact, text=job.artifact.text.replace(old, new))))

class NoTraps(Validator):
    name = "no-traps"

    def validate(self, builds):
        trap = Result.of(Symptom(Kind.REJECTED, self.stage, self.name, "it has a trap"), "s_trap")
        return [trap if "s_trap" in artifact.text else Result(Verdict.OK) for _, artifact in builds]

class OfAnyStage(Validator):
    name, stage = "any-stage", Stage[os.environ.get("STAGE", "OUTPUT")]

    def validate(self, builds):
        rejected = Result.of(Symptom(Kind.REJECTED, self.stage, self.name, "it objects"))
        verdict = Verdict(os.environ.get("OPINION", "ok"))
        return [rejected if verdict.is_finding else Result(verdict, "it objects")] * len(builds)
"""
ENTRY_POINTS = """
[warpsmith.executors]
amdgpu = outside:Simulator
amdgpu = outside:Board
[warpsmith.validators]
amdgpu = outside:NoTraps
nvptx = outside:OfAnyStage
"""
KERNEL = """; WARPSMITH: --arg zeros:4 --arg hex:05000000 --arg hex:03000000
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x, i32 %y) {
  %r = xor i32 %x, %y
  store i32 %r, ptr addrspace(1) %out
  ret void
}
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    folder = tmp_path / "site/outside-1.0.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: outside\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "site/outside.py").write_text(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "site"), str(ROOT)]))
    (tmp_path / "k.ll").write_text(KERNEL)
    return folder


@pytest.fixture
def compiler(script, llc):
    """An llc whose machine code is the IR that it was given, after a plant that the IR passes never see."""

    def wrap(plant=""):
        passing = f'[[ "$*" == *-O[0-3]*"-o -" && "$*" != *stop-before* ]] || exec {llc(22)} "$@"'
        return script(
            "llc", f'{passing}\nir=$(cat); {llc(22)} "$@" <<<"$ir" || exit\necho "; SOURCE"; sed \'{plant}\' <<<"$ir"'
        )

    return wrap


def test_an_outside_executor_gives_findings_blame_and_a_report(installed, compiler, warpsmith, tmp_path):
    flags = "--target=amdgpu", "--compiler", compiler("s/= xor /= or /"), "--passes=", "--isel=dag", "--no-known"
    ended = warpsmith(
        "run",
        *flags,
        "--corpus=k.ll",
        "--count=3",
        "--seed=1",
        "--jobs=1",
        "--out=out",
        "--require=simulator",
        "--json",
    )
    (report,) = ended.lines
    (finding,) = report["findings"]
    assert (ended.returncode, report["executor"], finding["signature"]) == (1, "simulator", "wrong bytes: xor")
    assert report["executed_by"] == {"simulator": report["verdicts"].get("ok", 0) + report["verdicts"]["wrong-code"]}
    assert report["oracles"]["no-traps"] == 3
    facts = json.loads(Path(finding["repro"]).with_name("finding.json").read_text())
    assert (facts["blame"], facts["witnesses"]["executors"]) == ("llvm", {"simulator": "wrong-code"})
    assert "instruction selection" in facts["pass_evidence"]
    assert "the assembly was run on simulator" in Path(finding["repro"]).with_name("issue.md").read_text()
    assert warpsmith("report", "out").returncode == 0
    assert (
        "the assembly computes something other than the IR, on simulator" in (tmp_path / "out/report.html").read_text()
    )


def test_an_outside_model_is_the_witness_for_outside_hardware(installed, compiler, warpsmith, monkeypatch):
    (line,) = warpsmith("check", "k.ll", "--compiler", compiler(), "--json").lines
    assert (line["verdict"], line["ran_on"]) == ("ok", "simulator")
    assert "no board is plugged in" in warpsmith("check", "k.ll", "--executor=board").stderr
    monkeypatch.setenv("BOARD", "= xor,= or")
    (facts,) = warpsmith("export", "k.ll", "-o", "repro", "--no-minimize", "--compiler", compiler(), "--json").lines
    assert (facts["signature"], facts["blame"], facts["hardware"]) == (
        "wrong bytes on the GPU only: xor",
        "unknown",
        True,
    )
    assert facts["witnesses"]["executors"] == {"board": "wrong-code", "simulator": "ok"}


def test_an_outside_validator_gives_findings(installed, compiler, warpsmith):
    (facts,) = warpsmith(
        "export", "k.ll", "-o", "repro", "--no-minimize", "--compiler", compiler("$a; s_trap"), "--json"
    ).lines
    assert (facts["verdict"], facts["witnesses"]["why"]) == ("invalid-output", "no-traps rejects its output")
    assert facts["signature"].startswith("no-traps: it has a trap")


def test_doctor_lists_outside_oracles_and_a_broken_one_is_named(installed, warpsmith):
    (report,) = warpsmith("doctor", "--json").lines
    assert "no-traps, simulator, emulator, passes, lowering; not board: no board is plugged in" in report["amdgpu"]
    (installed / "entry_points.txt").write_text("[warpsmith.executors]\namdgpu = outside:Missing\n")
    ended = warpsmith("check", "k.ll")
    assert (ended.returncode, "outside:Missing in warpsmith.executors does not load" in ended.stderr) == (2, True)


@pytest.mark.parametrize("stage", ["BACKEND", "OUTPUT", "RUN"])
@pytest.mark.parametrize("opinion", ["invalid-output", "inconclusive"])
def test_a_validator_is_heard_at_any_stage(installed, warpsmith, tmp_path, monkeypatch, stage, opinion):
    (tmp_path / "k.ll").write_text("define ptx_kernel void @k(ptr %out) {\n store i32 1, ptr %out\n ret void\n}")
    monkeypatch.setenv("STAGE", stage)
    monkeypatch.setenv("OPINION", opinion)
    (line,) = warpsmith("check", "k.ll", "--executor=emulator", "--no-known", "--json").lines
    assert line["verdict"] == opinion
    assert len(set(line["oracles"])) == len(line["oracles"])
    assert "it objects" in line["signature"]
