"""Resource handles in the reference, the rule of one binding, and what runs a shader."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.campaign.profiles import profile_for
from generators.build import generate
from generators.recipe import seeded_recipe
from oracles import bindings
from oracles.artifact import Artifact
from oracles.buffers import Buffer, as_hex
from oracles.comparison import job_of
from oracles.executor import Argument, Execution, Job
from oracles.judge import compile_case, judge
from oracles.reference import Stop, interpret
from oracles.running import Trial
from oracles.subject import judge_subject, with_any_arguments
from oracles.toolchain import Setup, Toolchain
from oracles.vulkan.model import SpirvModel
from warpsmith.backends.targets import DXIL, SPIRV
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.ir.hlsl import foreign_instructions, idle_choices
from warpsmith.source import subjects_in


def shader(body, target=DXIL, flags="", element="i32", threads="2,1,1"):
    """%a and %b are single bindings, %c0 and %c1 the two of an array, and %t is the thread."""
    handle = f'target("dx.RawBuffer", {element}, 1, 0)'
    if target is SPIRV:
        handle = f'target("spirv.VulkanBuffer", [0 x {element}], 12, 1)'
    places = {"a": (0, 1, 0), "b": (1, 1, 0), "c0": (2, 2, 0), "c1": (2, 2, 1)}
    lines = [
        f"%{name} = call HANDLE @R.handlefrombinding(i32 0, i32 {at}, i32 {size}, i32 {index}, ptr @{name[0]})"
        for name, (at, size, index) in places.items()
    ]
    lines += [f"%t = call i32 @{target.shader_prefix}.thread.id{'.i32' if target is SPIRV else ''}(i32 0)"]
    lines += ["%odd = icmp eq i32 %t, 1", *body.split("; "), "ret void"]
    names = "".join(f'@{name} = private constant [2 x i8] c"{name}\\00"\n' for name in "abc")
    text = f'; WARPSMITH: {flags}\ntarget triple = "{target.triple}"\n{names}'
    text += f'define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="{threads}" {{\nentry:\n' + "\n".join(lines)
    text = text.replace("POINTER(", "call PTR @R.getpointer(HANDLE ").replace("HANDLE", handle)
    return text.replace("PTR", target.buffer_pointer.text).replace("@R", f"@{target.shader_prefix}.resource") + "\n}"


ARGUMENTS = "--arg hex:0100000002000000 --arg zeros:8 --arg hex:0300000004000000 --arg hex:0500000006000000"
COPY = "%v = load i32, PTR %p; %q = POINTER(%b, i32 %t); store i32 %v, PTR %q"
FROM_A = f"%p = POINTER(%a, i32 %t); {COPY}"
CHOSEN = "%h = select i1 %odd, HANDLE %{}, HANDLE %{}; %p = POINTER(%h, i32 %t); " + COPY
SPILLED = (
    "%s = alloca HANDLE; store HANDLE %{}, ptr %s; br i1 %odd, label %x, label %y; x:; store HANDLE %{}, ptr %s; br label %y; y:; %h = load HANDLE, ptr %s; %p = POINTER(%h, i32 %t); "
    + COPY
)


@pytest.mark.parametrize("target", [DXIL, SPIRV], ids=lambda target: target.name)
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (FROM_A, "0100000002000000"),
        (CHOSEN.format("c0", "c1"), "0500000004000000"),
        (SPILLED.format("a", "c1"), "0100000006000000"),
        (f"%p = POINTER(%a, i32 2); {COPY}", "at offset 8 of an object of 8 bytes"),
        (
            f"%h = call HANDLE @R.handlefrombinding(i32 0, i32 2, i32 2, i32 2, ptr @c); %p = POINTER(%h, i32 0); {COPY}",
            "past the end",
        ),
    ],
)
def test_handles_lead_to_their_buffers(target, body, expected):
    case = with_any_arguments(subjects_in(shader(body, target, ARGUMENTS))[0], 22)
    try:
        found = as_hex(interpret(case, 22).buffers)[1]
    except Stop as stop:
        found = stop.reason
    assert expected in found


@pytest.mark.parametrize(
    ("op", "vulkan_gives"),
    [
        ("fadd float 1.5, 2.0", "00006040"),
        ("fdiv float 1.0, 2.0", "????????"),
        ("fadd float 16777216.0, 1.0", "????????"),
    ],
)
def test_vulkan_leaves_inexact_floats_open(op, vulkan_gives):
    def result(target):
        text = shader(
            f"%v = {op}; %q = POINTER(%a, i32 0); store float %v, PTR %q", target, element="float", threads="1,1,1"
        )
        return as_hex(interpret(with_any_arguments(subjects_in(text)[0], 22), 22).buffers)[0][:8]

    assert result(SPIRV) == vulkan_gives
    assert "?" not in result(DXIL)


@settings(max_examples=150)
@given(st.sampled_from([DXIL, SPIRV]), st.data())
def test_a_mangled_shader_is_read_or_refused(target, data):
    words = re.findall(r"\w+|\W", shader(SPILLED.format("a", "c1"), target))
    places = st.integers(0, len(words) - 1)
    for _ in range(2):
        words[data.draw(places)] = data.draw(st.sampled_from(["", "0", "-1", "void", words[data.draw(places)]]))
    with suppress(UserError):
        for subject in subjects_in("".join(words)):
            printed = subject.case.ir(21)
            assert subjects_in(printed, Flags(kernel=subject.name))[0].case.slots == subject.case.slots
            bindings.is_forbidden(subject.case.module)
            list(foreign_instructions(subject.case.module))


def module_of(body):
    return subjects_in(shader(body))[0].case.module


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (FROM_A, CHOSEN.format("c0", "c1"), None),
        (FROM_A, CHOSEN.format("a", "b"), "a select of handles"),
        (
            FROM_A,
            f"%x = POINTER(%a, i32 0); %y = POINTER(%b, i32 0); %z = select i1 %odd, ptr %x, ptr %y; %p = getelementptr i8, ptr %z, i32 4; {COPY}",
            "a select of pointers",
        ),
        (
            FROM_A,
            f"%n = zext i1 %odd to i32; %h = call HANDLE @R.handlefrombinding(i32 0, i32 %n, i32 1, i32 0, ptr @a); %p = POINTER(%h, i32 0); {COPY}",
            "a call",
        ),
        (FROM_A, f"%unused = select i1 %odd, HANDLE %a, HANDLE %b; {FROM_A}", None),
        (SPILLED.format("a", "b"), CHOSEN.format("a", "b"), None),
        (SPILLED.format("a", "b"), CHOSEN.format("a", "c0"), "a select of handles"),
    ],
)
def test_only_a_new_meeting_of_bindings_breaks_the_rule(before, after, words):
    merge = bindings.new_merge(module_of(before), module_of(after))
    assert (merge and merge.words) == words


@pytest.mark.parametrize(
    ("body", "ending", "verdict"),
    [
        (FROM_A, "echo dxil", "invalid-output"),
        (FROM_A, "echo error: no unique resource >&2; exit 1", "crash"),
        (CHOSEN.format("a", "b"), "echo error: no unique resource >&2; exit 1", "unsupported"),
        (CHOSEN.format("a", "b"), "echo LLVM ERROR: unable to legalize instruction >&2; exit 1", "crash"),
        (CHOSEN.format("a", "b"), "kill -SEGV $$", "crash"),
    ],
)
def test_a_directx_backend_owes_a_diagnostic_only_for_what_is_forbidden(body, ending, verdict, llc, script):
    """A script stands in for the backend, to end in each way."""
    fake = script("llc", f'case "$*" in *help*) ;; *dxil*) {ending};; *) exec {llc(22)} "$@";; esac')
    with Toolchain(Setup(fake, "opt-22", executor="emulator")) as tools:
        result = judge_subject(tools, subjects_in(shader(body, flags="--passes sroa"))[0])[1]
        assert tools.oracles(DXIL)["backend"] == ""
    assert result.verdict == verdict
    assert "backend" in result.oracles


def test_without_the_directx_backend_it_is_never_claimed(tools):
    with_passes, without = (
        judge_subject(tools, subjects_in(shader(FROM_A, flags=flags))[0])[1] for flags in ("--passes default<O1>", "")
    )
    assert (with_passes.verdict, with_passes.oracles) == ("ok", ("bindings", "passes"))
    assert (without.verdict, without.oracles, without.executor) == ("inconclusive", (), "")
    assert "no DirectX backend" in tools.oracles(DXIL)["backend"]


def read_back(case, result, expectation):
    return Trial(case, job_of(case, result.artifact, expectation, 22), expectation).on(SpirvModel())


def test_generated_shaders_agree_on_the_driver_and_when_read_back(tools, vulkan):
    profile, ran, read = profile_for(tools, Flags(target="spirv", passes="")), 0, 0
    for index in range(60):
        generated = generate(seeded_recipe(4, index, ("integers", "floats", "vectors", "control")[index % 4]), profile)
        result = judge(tools, generated.case, generated.expectation)
        if result.verdict == "ok":
            witness = read_back(generated.case, result, generated.expectation)
            assert not witness.verdict.is_finding, generated.case.text()
            ran, read = ran + (result.executor == "vulkan"), read + (witness.verdict == "ok")
    assert ran > 20
    assert read > 0.9 * ran


def test_wrong_spirv_is_wrong_code(llc, script, vulkan):
    planted = script("llc", f"sed 's/ add i32/ sub i32/' | {llc(22)} \"$@\"")
    text = shader("%p = POINTER(%a, i32 %t); %v = load i32, PTR %p; %w = add i32 %v, 5; store i32 %w, PTR %p", SPIRV)
    with Toolchain(Setup(planted, executor="emulator")) as tools:
        result = judge_subject(tools, subjects_in(text)[0])[1]
    assert (result.verdict, result.signature, result.executor) == ("wrong-code", "wrong bytes", "vulkan")


def test_a_wrong_driver_is_not_charged_to_llvm(tools, vulkan, monkeypatch):
    monkeypatch.setattr(
        vulkan, "_run", lambda job: Execution("vulkan", tuple(Buffer.known(one.data) for one in job.arguments))
    )
    result = judge_subject(tools, subjects_in(shader(FROM_A, SPIRV, ARGUMENTS))[0])[1]
    assert result.verdict == "inconclusive"
    assert result.signature == "the driver gives other bytes, but the SPIR-V itself is not wrong"


def test_without_a_driver_the_verdict_says_what_to_install(vulkan, monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", "/dev/null")
    with Toolchain(Setup(executor="emulator")) as tools:
        result = judge_subject(tools, subjects_in(shader(FROM_A, SPIRV))[0])[1]
        assert "mesa-vulkan-drivers" in tools.oracles(SPIRV)["vulkan"]
    assert result.verdict == "inconclusive"
    assert "mesa-vulkan-drivers" in result.signature
    assert "vulkan" not in result.oracles


@pytest.mark.parametrize(
    ("address", "is_foreign"), [("[3 x i32], ptr @g, i32 0, i32 2", False), ("i8, ptr @g, i64 8", True)]
)
def test_a_constant_address_must_be_typed_too(address, is_foreign):
    text = shader(f"store i32 0, ptr getelementptr ({address})") + "\n@g = internal global [3 x i32] zeroinitializer"
    assert [instruction.op for instruction in foreign_instructions(subjects_in(text)[0].case.module)] == (
        ["store"] if is_foreign else []
    )


@pytest.mark.parametrize("name", ["uadd", "usub"])
def test_a_carry_is_read_back(name, tools, vulkan):
    body = f"%p = POINTER(%a, i32 %t); %x = load i32, PTR %p; %pair = call {{i32, i1}} @llvm.{name}.with.overflow.i32(i32 %x, i32 %x2)"
    body = f"%x2 = mul i32 %t, -1; {body}; %c = extractvalue {{i32, i1}} %pair, 1; %v = zext i1 %c to i32; store i32 %v, PTR %p"
    case, result = judge_subject(tools, subjects_in(shader(body, SPIRV, ARGUMENTS))[0])
    assert re.search("OpIAddCarry|OpISubBorrow", result.ptx)
    assert read_back(case, result, interpret(case, 22)).verdict == "ok"


@pytest.mark.parametrize(("store", "count"), [("store HANDLE %a, ptr @kept; ", 0), ("", 1)])
def test_a_global_handle_is_bound_before_it_is_loaded(store, count):
    text = shader(f"{store}%again = load HANDLE, ptr @kept")
    text += '\n@kept = internal global target("dx.RawBuffer", i32, 1, 0) poison'
    assert len(list(foreign_instructions(subjects_in(text)[0].case.module))) == count


@pytest.mark.parametrize(("index", "count"), [("%t", 0), ("1", 1)])
def test_marking_a_constant_as_non_uniform_makes_no_real_condition(index, count):
    marked = f"%n = call i32 @llvm.dx.resource.nonuniformindex(i32 {index}); %is = trunc i32 %n to i1"
    module = module_of(f"{marked}; %either = select i1 %is, HANDLE %a, HANDLE %b")
    assert idle_choices(module.functions[0]) == count


@pytest.mark.parametrize(("first", "expected"), [("0000c0bf", "000000c0"), ("0000c03f", "00000040")])
def test_the_reader_faces_a_value_forward(first, expected, tools, vulkan):
    body = (
        "%p = POINTER(%a, i32 0); %x = load float, PTR %p; %q = POINTER(%b, i32 0); %n = load float, PTR %q; "
        "%r = call float @llvm.spv.faceforward.f32(float %n, float %x, float 2.0); store float %r, PTR %q"
    )
    flags = f"--arg hex:{first} --arg hex:000000c0 --arg zeros:4 --arg zeros:4"
    case = with_any_arguments(subjects_in(shader(body, SPIRV, flags, "float", "1,1,1"))[0], 22)
    built = compile_case(tools, case)
    arguments = tuple(Argument(one, True) for one in case.arguments)
    job = Job(Artifact(built.ptx, built.binary), case.kernel, case.launch, arguments, slots=case.slots)
    assert "FaceForward" in built.ptx
    assert [one.run(job).buffers[1].hex() for one in (vulkan, SpirvModel())] == [expected] * 2
