"""The commands on the other targets: flags, what the doctor says, and exports that need no Warpsmith."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from fuzz.triage.known import SHIPPED

DATA = Path(__file__).parents[1] / "data"
WRAPPING_INDEX = """; WARPSMITH: --arg hex:{} --arg zeros:1 --arg hex:fe000000
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr %in, ptr %out, i32 %x) {{
  %add = add nuw i32 %x, 5
  %narrow = trunc i32 %add to i8
  %index = zext i8 %narrow to i32
  %p = getelementptr i8, ptr %in, i32 %index
  %v = load i8, ptr %p
  store i8 %v, ptr %out
  ret void
}}""".format("07" * 8 + "00" * 300)


@pytest.mark.parametrize(
    ("text", "verdict", "culprit", "title", "output"),
    [
        (
            (SHIPPED.parent / "dxil/stores-to-two-bindings.ll").read_text(),
            "invalid-output",
            "simplifycfg",
            "[DirectX]",
            "changed.ll",
        ),
        (
            (DATA / "handles/vulkan-phi-of-handles.ll").read_text(),
            "invalid-output",
            "instcombine",
            "[SPIR-V]",
            "repro.spvasm",
        ),
        (
            (DATA / "known-bugs/amdgpu-alloca-mixed-ptr-size.ll").read_text(),
            "crash",
            "amdgpu-promote-alloca",
            "[AMDGPU]",
            "crash.txt",
        ),
        (
            f"; WARPSMITH: --arch gfx908\n{WRAPPING_INDEX}",
            "wrong-code",
            "separate-const-offset-from-gep",
            "[AMDGPU]",
            "changed.ll",
        ),
        (WRAPPING_INDEX, "wrong-code", "separate-const-offset-from-gep", "[AMDGPU]", "repro.s"),
    ],
    ids=["dxil", "spirv", "amdgpu-crash", "amdgpu-lowering", "amdgpu-emulated"],
)
def test_an_export_fails_without_warpsmith(text, verdict, culprit, title, output, warpsmith, llc, vulkan, tmp_path):
    (tmp_path / "bug.ll").write_text(text)
    (facts,) = warpsmith("export", "bug.ll", "-o", "repro", "--compiler", llc(22), "--json").lines
    folder = tmp_path / "repro"
    assert (facts["verdict"], facts["pass"], facts["blame"]) == (verdict, culprit, "llvm")
    assert facts["instructions"] <= 15
    assert (folder / "issue.md").read_text().startswith(f"# {title} ")
    assert (folder / output).exists()
    assert subprocess.run([folder / "repro.sh"], capture_output=True, check=False).returncode not in (0, 126, 127)
    lit = subprocess.run(
        [sys.executable, "-c", "import lit.main; lit.main.main()", folder / "repro.ll"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert ("PASS:" if verdict == "wrong-code" else "FAIL:") in lit.stdout
    (again,) = warpsmith("check", folder / "repro.ll", "--compiler", llc(22), "--json").lines
    assert again["verdict"] == verdict
    assert again["oracles"] == json.loads((folder / "finding.json").read_text())["oracles"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "amdgpu", "--arch", "sm_80"], "--arch sm_80 does not exist for amdgpu"),
        (["--target", "amdgpu", "--arch", "gfx9999"], "--arch gfx9999 does not exist in llvmlite"),
        (["--target", "spirv", "--ptx", "7.5"], "--ptx is for nvptx"),
        (["--isel", "global"], "--isel is for amdgpu"),
        (["--target", "dxil", "--passes", ""], "no DirectX backend, so there must be passes"),
    ],
)
def test_a_flag_of_another_target_is_refused(flags, message, warpsmith):
    ended = warpsmith("generate", "--out", "cases", *flags)
    assert ended.returncode == 2
    assert message in ended.stderr


def test_a_compiler_without_the_backend_is_refused(warpsmith, llc):
    ended = warpsmith("check", DATA / "handles/vulkan-branch.ll", "--compiler", llc(16))
    assert ended.returncode == 2
    assert "has no SPIR-V backend" in ended.stderr


def test_an_opt_of_another_release_is_refused(warpsmith, llc):
    ended = warpsmith("check", DATA / "handles/dxil-phi-of-pointers.ll", "--compiler", llc(22), "--opt", "opt-16")
    assert ended.returncode == 2
    assert "is of LLVM 16" in ended.stderr


def test_the_doctor_names_each_targets_oracles(warpsmith, vulkan):
    (report,) = warpsmith("doctor", "--json").lines
    assert report["amdgpu"].startswith("backend, machine-verifier, emulator, passes, lowering; not gpu: ")
    assert f"vulkan on {vulkan.device}" in report["spirv"]
    assert report["dxil"] == (
        "bindings, passes; not backend: llvmlite has no DirectX backend"
        "; `warpsmith toolchains build dxil` builds it; not dxil-rules: llvmlite has no DirectX backend; `warpsmith toolchains build dxil` builds it; not dxil-reader: llvmlite has no DirectX backend; `warpsmith toolchains build dxil` builds it"
    )
