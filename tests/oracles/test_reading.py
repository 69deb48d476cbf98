"""A file is judged as it was written, and each function gets what it needs to run."""

import pytest

from oracles.judge import judge
from oracles.reading import subjects_for
from oracles.subject import judge_subject, with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.spirv_tools import validate_command
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.source import saved_subject

KERNEL = "define ptx_kernel void @k(ptr %out) {\n  store i32 1, ptr %out\n  ret void\n}\n"


def judged(tools, text):
    return {subject.name: judge_subject(tools, subject) for subject in subjects_for(tools, text)}


def verdicts(tools, text):
    return {name: result.verdict for name, (_, result) in judged(tools, text).items()}


@pytest.mark.parametrize(
    ("release", "text"),
    [
        (22, f'@"1a" = internal addrspace(1) global i32 1\n{KERNEL}'),
        (16, "define internal i32 @0(i32 %x) {\n  ret i32 %x\n}\ndefine i32 @f() {\n  %r = call i32 @0(i32 1)\n  ret i32 %r\n}"),
    ],
)  # fmt: skip
def test_what_pruning_or_renaming_would_hide_is_found_and_can_be_saved(llc, release, text):
    with Toolchain(Setup(llc(release), executor="emulator")) as tools:
        failing = [case for case, result in judged(tools, text).values() if result.verdict == "invalid-output"]
        assert failing
        saved = with_any_arguments(saved_subject(failing[0].text(release)), release)
        assert judge(tools, saved).verdict == "invalid-output"


@pytest.mark.parametrize(
    ("header", "flags", "other", "verdict"),
    [
        ("--arg zeros:4", None, "define internal void", "invalid-output"),
        ("--kernel=k", None, "define internal void", "invalid-output"),
        ("--kernel=k", None, "define ptx_kernel void", "ok"),
        ("", Flags(kernel="k"), "define internal void", "ok"),
    ],
)
def test_a_function_without_a_result_hides_no_failure_unless_it_is_left_out(tools, header, flags, other, verdict):
    unused = f'{other} @f() {{\n  call void asm sideeffect "nonsense;", ""()\n  ret void\n}}'
    (subject,) = subjects_for(tools, f"; WARPSMITH: {header}\n{KERNEL}{unused}", flags)
    assert (subject.name, judge_subject(tools, subject)[1].verdict) == ("k", verdict)


def test_each_function_that_no_other_calls_has_a_result(tools):
    text = f"""{KERNEL}
    define i32 @alone(i32 %x) {{ ret i32 %x }}
    define internal i32 @pointed_to() {{ ret i32 4 }}
    define ptx_kernel void @other(ptr %out) {{
      %r = call i32 @called()
      %is = icmp eq ptr @pointed_to, null
      %v = select i1 %is, i32 0, i32 %r
      store i32 %v, ptr %out
      ret void
    }}
    define i32 @called() {{ ret i32 3 }}"""
    assert verdicts(tools, text) == dict.fromkeys(["k", "alone", "other", "pointed_to"], "ok")


def test_text_that_no_llvm_reads_gets_its_message(tools):
    with pytest.raises(UserError, match="line 2: LLVM 22 rejects it: expected instruction opcode"):
        judged(tools, KERNEL.replace("store", "stow"))


@pytest.mark.parametrize("triple", ["nvptx-nvidia-cuda", "r600--"])
def test_a_triple_that_nothing_runs_is_compiled(llc, triple):
    with Toolchain(Setup(llc(22), executor="emulator")) as tools:
        ((_, result),) = judged(tools, f'target triple = "{triple}"\ndefine void @f() {{ ret void }}').values()
    assert result.verdict == "inconclusive"
    assert "backend" in result.oracles


SUPPLIED = {
    "shared": "define void @f(ptr addrspace(3) %p, i32 %x) {\n%y = mul i32 %x, 1234\nstore i32 %y, ptr addrspace(3) %p\nret void\n}",
    "local": "define i32 @f(ptr addrspace(5) %p) {\n%x = load i32, ptr addrspace(5) %p\n%y = mul i32 %x, 1234\nret i32 %y\n}",
    "constant": "define i32 @f(ptr addrspace(4) %p) {\n%x = load i32, ptr addrspace(4) %p\n%y = mul i32 %x, 1234\nret i32 %y\n}",
    "a declared function's argument": "declare void @g(i32)\ndefine void @f() {\ncall void @g(i32 1234)\nret void\n}",
    "a declared function's result": "declare i32 @g()\ndefine i32 @f() {\n%x = call i32 @g()\n%y = mul i32 %x, 1234\nret i32 %y\n}",
    "a variable": "@v = addrspace(1) global i32 0\ndefine void @f() {\nstore i32 1234, ptr addrspace(1) @v\nret void\n}",
    "a declared variable": "@v = external addrspace(1) global i32\ndefine i32 @f() {\n%x = load i32, ptr addrspace(1) @v\n%y = mul i32 %x, 1234\nret i32 %y\n}",
}  # fmt: skip


@pytest.mark.parametrize("name", SUPPLIED)
def test_what_is_supplied_is_compared(tools, llc, script, name):
    assert verdicts(tools, SUPPLIED[name]) == {"f": "ok"}
    compiler = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed 's/ 1234;/ 1235;/'")
    with Toolchain(Setup(compiler, executor="emulator")) as planted:
        assert verdicts(planted, SUPPLIED[name]) == {"f": "wrong-code"}


def test_a_library_function_gets_no_made_up_body(tools):
    text = "declare float @__nv_j0f(float)\ndefine float @f(float %x) {\n%y = call float @__nv_j0f(float %x)\nret float %y\n}"
    ((_, result),) = judged(tools, text).values()
    assert result.verdict == "inconclusive"
    assert "__nv_j0f" in result.signature


def test_a_function_that_is_called_with_another_type_gets_no_stub(tools):
    text = "declare i64 @g(ptr)\ndefine { i64 } @f(ptr %p) {\n%r = call { i64 } (ptr) @g(ptr %p)\nret { i64 } %r\n}"
    assert verdicts(tools, text) == {"f": "inconclusive"}
    # LLVM's own bug, variadic-call-of-another-type.
    assert verdicts(tools, text.replace("(ptr)", "(ptr, ...)")) == {"f": "crash"}


def test_an_extension_that_spirv_val_does_not_know_is_no_finding(llc, vulkan, script, monkeypatch, tmp_path):
    script(
        "spirv-val",
        '[ "$1" = --version ] && echo SPIRV-Tools v2020.1 && exit; echo "error: Invalid capability operand: 6189" >&2; exit 1',
    )
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    text = "; RUN: llc -mtriple=spirv64-unknown-unknown {} %s\ndefine spir_kernel void @k() {{\nret void\n}}"
    with Toolchain(Setup(llc(22))) as tools:
        found = [verdicts(tools, text.format(flag))["k"] for flag in ("--spirv-ext=+SPV_KHR_bit_instructions", "")]
    assert found == ["inconclusive", "invalid-output"]


def test_vulkan_s_rules_hold_only_for_a_triple_that_names_it():
    commands = map(validate_command, ("spirv-unknown-unknown", "spirv-unknown-vulkan-compute"))
    assert ["--target-env" in command for command in commands] == [False, True]


@pytest.mark.parametrize(
    ("unused", "complaint"),
    [
        ("addrspace(3) global i32 5", "initial value of 's' is not allowed"),
        ("addrspace(1) global i32 5, align 3", "alignment is not a power of two"),
        ("common addrspace(1) global i32 5", "must have a zero initializer"),
    ],
)
def test_an_ok_says_that_the_rest_of_the_file_does_not_compile(warpsmith, tmp_path, unused, complaint):
    (tmp_path / "bad.ll").write_text(f"@s = {unused}\n{KERNEL}")
    (tmp_path / "good.ll").write_text(f"@s = addrspace(1) global i32 5\n{KERNEL}")
    bad, good = warpsmith("check", "bad.ll", "good.ll", "--executor=emulator", "--json").lines
    assert (bad["verdict"], good["verdict"], good["file_complaint"]) == ("ok", "ok", None)
    assert complaint in bad["file_complaint"]
    assert complaint in warpsmith("check", "bad.ll", "--executor=emulator").stdout


def test_an_atomic_load_from_constant_memory_is_a_limit_of_amdgpu(tools):
    text = """target triple = "amdgcn-amd-amdhsa"
    define amdgpu_kernel void @k(ptr addrspace(4) %in, ptr addrspace(1) %out) {
      %x = load atomic i32, ptr addrspace(4) %in acquire, align 4
      store i32 %x, ptr addrspace(1) %out
      ret void
    }"""
    assert verdicts(tools, text) == {"k": "unsupported"}
