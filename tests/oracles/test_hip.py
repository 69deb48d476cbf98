"""The HIP executor, on the real hip-python over a stub of the library. No AMD GPU has run these."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from oracles.artifact import Artifact
from oracles.comparison import job_of
from oracles.hip.executor import Hip
from oracles.judge import build_all
from oracles.reference import interpret
from oracles.setup import Unavailable
from oracles.subject import with_any_arguments
from warpsmith.source import saved_subject

ROOT = Path(__file__).parents[2]
STUB = ROOT / "tests/stand_in/hip_runtime"
KERNEL = """; WARPSMITH: --arch gfx942 --grid 1 --block 1,2 --arg hex:03 --arg zeros:8 --arg hex:0500
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(i8 %a, ptr addrspace(1) %out, i16 %b) {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %wide = zext i8 %a to i16
  %product = mul i16 %wide, %b
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %y
  store i16 %product, ptr addrspace(1) %at, align 2
  ret void
}
"""
RIGHT = "0f0000000f000000"


@pytest.fixture
def stub(tmp_path, script, llc, monkeypatch, pytestconfig):
    """Gives the function that configures the stub."""
    if not (linker := shutil.which("ld.lld-22")):
        (pytest.fail if pytestconfig.getoption("--require-llc") else pytest.skip)("ld.lld-22 is not on PATH")
    ir, library = runpy.run_path(STUB / "hip_stub.py")["library_ir"](), tmp_path / "libamdhip64.so"
    compiling = [llc(22), "-filetype=obj", "-relocation-model=pic", "-o", tmp_path / "stub.o"]
    subprocess.run(compiling, input=ir, text=True, check=True)
    subprocess.run([linker, "-shared", tmp_path / "stub.o", "-o", library], check=True)
    marking = r'printf ".section .source\n.ascii \"<SOURCE>\"\n.incbin \"%s\"\n.ascii \"</SOURCE>\"\n" "$text"'
    body = f'text=$(mktemp -p {tmp_path}); cat > "$text"; (cat "$text"; {marking}) | {shutil.which("llvm-mc-22")} "$@"'
    monkeypatch.setenv("LLVM_MC", script("llvm-mc-22", body))
    monkeypatch.setenv("LLD", linker)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", f"{STUB}:{ROOT}")

    def configure(**options):
        usual = {"library": str(library), "log": str(tmp_path / "hip.log"), "gpus": ["gfx942"]}
        monkeypatch.setenv("STAND_IN_HIP", json.dumps(usual | options))

    configure()
    return configure


@pytest.fixture
def job(tools):
    def make(text=KERNEL, edit=("", "")):
        case = with_any_arguments(saved_subject(text), 22)
        assembly = build_all(tools, [case])[0].ptx
        assert edit[0] in assembly
        return job_of(case, Artifact(assembly.replace(*edit)), interpret(case, 22), terminator="\n")

    return make


def events(tmp_path, kind):
    return [one for one in map(json.loads, (tmp_path / "hip.log").read_text().splitlines()) if one["kind"] == kind]


def test_without_rocm_it_says_what_is_missing():
    with pytest.raises(Unavailable, match=r"libamdhip64\.so was not found"):
        Hip()


def test_without_a_gpu_it_says_so(stub):
    stub(gpus=[])
    with pytest.raises(Unavailable, match="hipErrorNoDevice"):
        Hip()


def test_a_batch_runs_in_one_process_with_its_arguments_at_their_offsets(stub, job, tmp_path):
    with closing(Hip()) as hip:
        runs = hip.run_batch([job(), job(KERNEL.replace("hex:03", "hex:02"))])
    assert [run.buffers[1].hex() for run in runs] == [RIGHT, "0a0000000a000000"]
    assert runs[0].device == "Stand-in (gfx942)"
    assert len({one["process"] for one in events(tmp_path, "launch")}) == 1
    assert len(events(tmp_path, "unload")) == 2


def test_what_cannot_run_on_the_gpu_goes_to_the_emulator(stub, job):
    with closing(Hip()) as hip:
        assert hip.takes(job())
        assert not hip.takes(job(KERNEL.replace("gfx942", "gfx90a")))
        assert not hip.takes(job(edit=("s_endpgm", "s_add_u32 s0, s0, elsewhere@rel32@lo+4")))


def test_a_store_into_the_guard_bytes_is_a_fault(stub, job):
    with closing(Hip()) as hip:
        run = hip.run(job(edit=("s_endpgm", "global_store_byte v0, v0, s[0:1] offset:100\n\ts_endpgm")))
    assert run.fault == "store out of bounds"


@pytest.mark.parametrize(
    ("options", "fault"),
    [({}, "illegal address (HIP error 700)"), ({"aborts": True}, "the runtime aborts with Memory access fault")],
)
def test_a_fault_is_charged_to_its_kernel_alone(options, fault, stub, job):
    stub(**options)
    with closing(Hip()) as hip:
        runs = hip.run_batch([job(), job(edit=("s_endpgm", "s_trap 2")), job()])
    assert [run.fault for run in runs] == ["", fault, ""]
    assert runs[2].buffers[1].hex() == RIGHT


def test_a_refused_launch_is_no_fault_although_it_has_the_code_of_one(stub, job):
    stub(refuses=True)
    with closing(Hip()) as hip:
        run = hip.run(job())
    assert (run.fault, run.obstacle) == ("", "HIP cannot run it: hipErrorLaunchFailure")


def test_a_kernel_that_never_ends_is_killed(stub, job):
    with closing(Hip(seconds=2)) as hip:
        runs = hip.run_batch([job(edit=("s_endpgm", ".Lagain:\n\ts_branch .Lagain")), job()])
    assert [run.fault for run in runs] == ["never ends", ""]


def test_a_dynamic_stack_gets_a_higher_limit(stub, job, tmp_path):
    text = KERNEL.replace(
        "  ret", "  %slot = alloca i64, i16 %b, addrspace(5)\n  store volatile i8 1, ptr addrspace(5) %slot\n  ret"
    )
    with closing(Hip()) as hip:
        assert hip.run(job(text)).buffers[1].hex() == RIGHT
    assert events(tmp_path, "launch")[0]["stack"] > 1024


def test_an_exported_script_tells_wrong_code_from_right(stub, job, warpsmith, script, llc, tmp_path):
    (tmp_path / "k.ll").write_text(KERNEL)
    planted = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed 's/s_mul_i32/s_add_i32/'")
    assert warpsmith("export", "k.ll", "-o", "repro", "--compiler", planted, "--no-minimize").stderr == ""
    facts = json.loads((tmp_path / "repro/finding.json").read_text())
    assert (facts["hardware"], facts["blame"]) == (True, "llvm")
    (tmp_path / "right.s").write_text(job().artifact.text)
    for arguments, status, verdict in (([], 1, "WRONG"), (["right.s"], 0, "right")):
        command = [sys.executable, "repro/run_gpu.py", *arguments]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (ended.returncode, ended.stdout.splitlines()[-1:]) == (status, [verdict]), ended.stderr


def test_the_self_test_finds_where_a_gpu_differs_from_the_emulator(stub, warpsmith, tmp_path):
    stub(edits=[["global_store_", "global_lost_"]])
    ended = warpsmith("selftest", "--target", "amdgpu", "--time", "2s", "--no-pytest", "--out", "out")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert ended.returncode == 1
    assert report["tools"]["executor"] == "hip on Stand-in (gfx942)"
    assert report["kernels"]["problems"][0].endswith("wrong-code on the GPU, and ok on the emulator")
    assert "wrong-code on hip" in report["known wrong code"].values()
