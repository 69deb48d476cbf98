"""The search for inputs, and what a result says that it checked."""

import json
import shlex
from dataclasses import replace

import pytest

from oracles.artifact import Artifact
from oracles.ptx.emulator import Emulator
from oracles.reading import subjects_for
from oracles.subject import judge_subject, with_any_arguments
from oracles.verdict import Result, Verdict
from warpsmith.flags import Flags
from warpsmith.source import subjects_in

INDEX = """%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
%b = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
%d = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
%first = mul i32 %b, %d
%i = add i32 %first, %t"""
OWN = "%own = getelementptr i32, ptr %out, i32 %i"


def kernel(parameters, body, before=""):
    """`body` has its lines separated by `;`, and may end by going to `%done`."""
    lines = body.replace(";", "\n")
    return (
        f"{before}\ndefine ptx_kernel void @k({parameters}) {{\n{INDEX}\n{lines}\nbr label %done\ndone:\nret void\n}}"
    )


def checked(tools, text, flags=None):
    (subject,) = subjects_for(tools, text, flags)
    return judge_subject(tools, subject)


BOUNDED = kernel(
    "ptr %out, ptr %in, i32 %n",
    f"""%inside = icmp slt i32 %i, %n; br i1 %inside, label %body, label %done; body:
    %p = getelementptr float, ptr %in, i32 %i; %x = load float, ptr %p; %y = fmul float %x, 2.0
    {OWN}; store float %y, ptr %own""",
)
REACHED = {
    "a bounds check": BOUNDED,
    "a stride": kernel(
        "ptr %out, i32 %stride",
        """%row = mul i32 %b, %stride; %at = add i32 %row, %t
        %p = getelementptr i32, ptr %out, i32 %at; store i32 %i, ptr %p""",
    ),
    "a mode": kernel(
        "ptr %out, i32 %mode",
        f"""{OWN}; switch i32 %mode, label %done [i32 77, label %one i32 -1000, label %other]
        one:; store i32 1, ptr %own; br label %done; other:; store i32 2, ptr %own""",
    ),
    "a pointer in a struct": kernel(
        "ptr byval({ i32, ptr }) %span",
        """%n = load i32, ptr %span; %inside = icmp ult i32 %i, %n; br i1 %inside, label %body, label %done; body:
        %field = getelementptr i8, ptr %span, i32 8; %out = load ptr, ptr %field;"""
        + f"{OWN}; store i32 %i, ptr %own",
    ),
    "indices from memory": kernel(
        "ptr %out, ptr %places",
        """%p = getelementptr i32, ptr %places, i32 %i; %at = load i32, ptr %p
        %q = getelementptr i32, ptr %out, i32 %at; store i32 %i, ptr %q""",
    ),
    "a far offset": kernel(
        "ptr %out", "%at = add i32 %i, 20000; %p = getelementptr i32, ptr %out, i32 %at; store i32 %i, ptr %p"
    ),
    "dynamic shared memory": kernel(
        "ptr %out",
        f"""%p = getelementptr [16 x i32], ptr addrspace(3) @tile, i32 %t; store i32 %i, ptr addrspace(3) %p
        call void @llvm.nvvm.barrier0(); %x = load i32, ptr addrspace(3) @tile; {OWN}; store i32 %x, ptr %own""",
        "@tile = external addrspace(3) global [0 x i8], align 4",
    ),
}


@pytest.mark.parametrize("name", REACHED)
def test_every_block_and_store_is_reached(tools, name):
    case, result = checked(tools, REACHED[name])
    assert result.verdict == "ok"
    assert (result.checked.blocks_reached, result.checked.stores_reached) == (
        result.checked.blocks,
        result.checked.stores,
    )
    assert result.checked.bytes_changed
    assert min(case.launch.grid, case.launch.block) > 1


def test_the_search_is_seeded_and_keeps_what_is_given(tools):
    assert checked(tools, BOUNDED)[0] == checked(tools, BOUNDED)[0]
    case, result = checked(tools, f"; WARPSMITH: --arg n=3 --block 4\n{BOUNDED}")
    assert (case.arguments[2], case.launch.block) == (b"\3\0\0\0", 4)
    assert result.checked.bytes_compared == 12 * result.checked.sets


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"; WARPSMITH: --arg n=0\n{BOUNDED}", "no thread reaches a store"),
        (kernel("ptr %out", f"{OWN}; store i32 poison, ptr %own"), "poison or left open"),
        (kernel("ptr %out", "%a = alloca i32; store volatile i32 %i, ptr %a"), "only to variables or its stack"),
        (kernel("ptr %out", ""), "stores and returns nothing"),
        ("define i32 @f() { ret i32 undef }", "poison or left open"),
    ],
)
def test_without_a_comparison_it_is_not_ok(tools, text, reason):
    _, result = checked(tools, text)
    assert result.verdict == "inconclusive"
    assert reason in result.signature
    assert "try --" in result.signature or "for --arg" in result.signature


def test_other_inputs_do_not_make_up_for_a_branch_that_is_not_modelled(tools):
    body = f"""{OWN}; store i32 %i, ptr %own; %is = icmp eq i32 %mode, 9; br i1 %is, label %odd, label %done
    odd:; %x = call i32 asm "getctarank.u64 $0, $1\\3B", "=r,l"(ptr %out); store i32 %x, ptr %own"""
    _, result = checked(tools, kernel("ptr %out, i32 %mode", body), Flags(arch="sm_90"))
    assert result.verdict == "inconclusive"
    assert "getctarank" in result.signature


def test_a_type_with_no_size_is_named(tools, vulkan):
    text = """target triple = "spirv64"
    define spir_kernel void @k(target("spirv.Sampler") %s, ptr addrspace(1) %out) {
      store i32 1, ptr addrspace(1) %out
      ret void
    }"""
    _, result = checked(tools, text)
    assert result.verdict == "inconclusive"
    assert "spirv.Sampler" in result.signature


def test_a_failure_is_shown_by_name_and_its_flags_replay_it(warpsmith, llc, script, tmp_path):
    (tmp_path / "k.ll").write_text(BOUNDED)
    compiler = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed -E 's/add.rn.f32/sub.rn.f32/'")
    command = "check", "k.ll", "--no-known", "--compiler", compiler
    shown = warpsmith(*command).stdout
    assert "out[0]: expected " in shown
    flags = shlex.split(shown.partition("To replay it: ")[2].splitlines()[0])
    (found,), (replayed,) = (warpsmith(*command, *more, "--json").lines for more in ([], flags))
    assert found["replay"] == flags
    assert (replayed["verdict"], replayed["actual"]) == ("wrong-code", found["actual"])
    assert replayed["checked"]["sets"] == 1


def test_the_json_says_what_was_checked(warpsmith, tmp_path):
    (tmp_path / "k.ll").write_text(BOUNDED)
    flags = "--grid", 2, "--block", "4,1", "--arg", "n=5", "--arg", "in=1,2,3,4,5", "--arg", "out=f32:0*5"
    line = json.loads(warpsmith("check", "k.ll", "--executor", "emulator", "--json", *flags).stdout)
    assert (line["grid"], line["block"], line["block_shape"]) == (2, 4, [4, 1, 1])
    assert line["checked"] == {
        "sets": 1,
        "blocks_reached": 3,
        "blocks": 3,
        "stores_reached": 1,
        "stores": 1,
        "bytes_compared": 20,
        "bytes_changed": 8,  # Those of 2, 4, 6, 8 and 10 that are not zero.
        "bits_open": 0,
        "messages_compared": 0,
        "executor": "emulator",
        "shares_semantics": False,
    }


@pytest.mark.parametrize(
    "reading",
    [
        "%v = load <3 x i64>, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId\n%id = extractelement <3 x i64> %v, i32 0",
        "%id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)",
    ],
)
def test_spirv_s_names_for_an_index_ask_for_several_threads(tools, reading):
    text = f"""target triple = "spirv64-unknown-unknown"
    @__spirv_BuiltInGlobalInvocationId = external addrspace(1) constant <3 x i64>
    declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
    define spir_kernel void @k(ptr addrspace(1) %out) {{
      {reading}
      %own = getelementptr i64, ptr addrspace(1) %out, i64 %id
      store i64 %id, ptr addrspace(1) %own
      ret void
    }}"""
    assert with_any_arguments(subjects_in(text)[0], tools.release).launch.threads > 1


def test_inputs_that_pass_do_not_hide_a_mismatch_that_was_excused(tools, monkeypatch):
    text = """define ptx_kernel void @k(ptr %out, ptr %in) {
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %from = getelementptr i32, ptr %in, i32 %t
      %x = load i32, ptr %from, !tbaa !0
      %y = call i32 @llvm.smin.i32(i32 %x, i32 1000)
      %to = getelementptr i32, ptr %out, i32 %t
      store i32 %y, ptr %to
      ret void
    }
    !0 = !{!1, !1, i64 0}
    !1 = !{!"int", !2}
    !2 = !{!"root"}"""
    run = Emulator.run_batch

    def planted(emulator, jobs):
        return run(emulator, [replace(job, artifact=Artifact(job.ptx.replace("1000;", "1001;"))) for job in jobs])

    monkeypatch.setattr(Emulator, "run_batch", planted)
    monkeypatch.setattr("oracles.judge.judge", lambda *_: Result(Verdict.OK))  # As if it were right without !tbaa.
    result = judge_subject(tools, subjects_in(text)[0])[1]
    assert (result.verdict, "only with promises" in result.signature) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("triple", "register", "flags"),
    [
        ("nvptx64-nvidia-cuda", "nvvm.read.ptx.sreg.tid.y", Flags(block=4, block_shape=(2, 2, 1))),
        ("nvptx64-nvidia-cuda", "nvvm.read.ptx.sreg.ctaid.z", Flags(grid=4, grid_shape=(2, 1, 2), block=2)),
        ("amdgcn-amd-amdhsa", "amdgcn.workgroup.id.x", Flags(grid=2, block=2)),
    ],
)
def test_each_thread_of_a_wrapped_function_has_its_own_result(tools, triple, register, flags):
    text = f'target triple = "{triple}"\ndefine i32 @f() {{\n%r = call i32 @llvm.{register}()\nret i32 %r\n}}'
    assert judge_subject(tools, subjects_in(text, flags)[0])[1].verdict == "ok"
