"""What the real DirectX backend emits: its operations against values worked out by hand, and the rules of DXIL."""

import re
import struct
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.directx import PLANTS
from fuzz.campaign.plan import Plan, Request
from generators.recipe import seeded_recipe
from oracles.artifact import Artifact
from oracles.buffers import as_hex
from oracles.comparison import job_of
from oracles.dxil.model import DxilModel
from oracles.dxil.program import Malformed, read_program
from oracles.dxil.rules import violations
from oracles.judge import judge
from oracles.reference import interpret
from oracles.running import Trial
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from warpsmith.errors import InvalidIR
from warpsmith.flags import Flags
from warpsmith.source import subjects_in

WORDS = 'target("dx.RawBuffer", i32, 1, 0)'
BARRIER = "call void @llvm.dx.group.memory.barrier.with.group.sync()"


def shader(body, inputs=(0,), grid=1, top="", model="6.2", passes=""):
    """Each thread gets its input as %x, and leaves %y in its place. %t is its number."""
    lines = [
        f"%h = call {WORDS} @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)",
        "%t = call i32 @llvm.dx.thread.id(i32 0)",
        f"%p = call ptr @llvm.dx.resource.getpointer({WORDS} %h, i32 %t)",
        "%x = load i32, ptr %p",
        *body.split("; "),
        "store i32 %y, ptr %p",
        "ret void",
    ]
    return "\n".join(
        [
            f"; WARPSMITH: --grid {grid} --arg hex:{words(inputs)} {passes}",
            f'target triple = "dxilv1.{model[-1]}-unknown-shadermodel{model}-compute"',
            '@name = private constant [2 x i8] c"a\\00"',
            top,
            f'define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="{len(inputs) // grid},1,1" {{',
            *lines,
            "}",
        ]
    )


def words(values):
    return b"".join(
        struct.pack("<f", one) if isinstance(one, float) else struct.pack("<I", one % 2**32) for one in values
    ).hex()


@pytest.fixture(scope="module")
def backend(directx):
    with Toolchain(Setup(directx)) as opened:
        yield opened


def compiled(backend, text):
    case, result = judge_subject(backend, subjects_in(text)[0])
    assert (result.verdict, result.executor) == ("ok", "dxil-reader"), result.signature
    expectation = interpret(case, 22)
    return Trial(case, job_of(case, result.artifact, expectation, 22, terminator="\n"), expectation)


def edited(trial, pattern, replacement):
    text = re.sub(pattern, replacement, trial.job.artifact.text)
    assert text != trial.job.artifact.text
    return trial._replace(job=replace(trial.job, artifact=Artifact(text)))


def on_floats(call):
    return f"%f = bitcast i32 %x to float; %g = {call}; %y = bitcast float %g to i32"


def voting(name):
    return f"%c = icmp ugt i32 %x, 1; %v = call i1 @llvm.dx.wave.{name}(i1 %c); %y = zext i1 %v to i32"


SHARED = "@s = internal addrspace(3) global [2 x i32] undef"
EXCHANGE = (
    "%own = getelementptr [2 x i32], ptr addrspace(3) @s, i32 0, i32 %t; store i32 %x, ptr addrspace(3) %own; "
    f"{BARRIER}; %u = xor i32 %t, 1; %other = getelementptr [2 x i32], ptr addrspace(3) @s, i32 0, i32 %u; "
    "%y = load i32, ptr addrspace(3) %other"
)
UNSIGNED_MAXIMUM = "%y = call i32 @llvm.umax.i32(i32 %x, i32 7)"
IN_GROUP = "%y = call i32 @llvm.dx.thread.id.in.group(i32 0)"


@pytest.mark.parametrize("model", ["6.2", "6.6"])
@pytest.mark.parametrize(
    ("body", "inputs", "expected"),
    [
        (UNSIGNED_MAXIMUM, [-1, 3], [-1, 7]),
        ("%y = call i32 @llvm.smin.i32(i32 %x, i32 7)", [-1, 9], [-1, 7]),
        ("%y = call i32 @llvm.bitreverse.i32(i32 %x)", [1, 6], [1 << 31, 3 << 29]),
        ("%y = call i32 @llvm.ctpop.i32(i32 %x)", [-1, 6], [32, 2]),
        (on_floats("call float @llvm.floor.f32(float %f)"), [-1.5, 2.5], [-2.0, 2.0]),
        (on_floats("call float @llvm.ceil.f32(float %f)"), [-1.5, 2.5], [-1.0, 3.0]),
        (on_floats("call float @llvm.roundeven.f32(float %f)"), [-1.5, 2.5], [-2.0, 2.0]),
        (on_floats("call float @llvm.trunc.f32(float %f)"), [-1.5, 2.5], [-1.0, 2.0]),
        (on_floats("call float @llvm.maxnum.f32(float %f, float 1.0)"), [-1.5, 2.5], [1.0, 2.5]),
        (voting("any"), [0, 2], [1, 1]),
        (voting("all"), [0, 2], [0, 0]),
        ("%y = call i32 @llvm.dx.wave.reduce.sum.i32(i32 %x)", [1, 2, 4], [7, 7, 7]),
        ("%y = call i32 @llvm.dx.wave.reduce.max.i32(i32 %x)", [-1, 2], [2, 2]),
        ("%y = call i32 @llvm.dx.wave.reduce.umax.i32(i32 %x)", [-1, 2], [-1, -1]),
        ("%y = call i32 @llvm.dx.wave.readlane.i32(i32 %x, i32 1)", [5, 6, 7], [6, 6, 6]),
        (EXCHANGE, [5, 6], [6, 5]),
    ],
)
def test_operations_give_what_the_specification_says(backend, body, inputs, expected, model):
    trial = compiled(backend, shader(body, inputs, top=SHARED, model=model))
    assert as_hex(DxilModel().run(trial.job).buffers) == as_hex(trial.expectation.buffers)
    assert as_hex(trial.expectation.buffers)[0] == words(expected)


@pytest.mark.parametrize(
    ("opcode", "inputs", "expected"),
    [(32, [0, 12], [-1, 2]), (33, [0, 12], [-1, 28]), (34, [-1, -13, 12], [-1, 28, 28])],
)
def test_first_bits_count_from_their_own_end(backend, opcode, inputs, expected):
    trial = edited(
        compiled(backend, shader("%y = call i32 @llvm.ctpop.i32(i32 %x)", inputs)), r"\(i32 31,", f"(i32 {opcode},"
    )
    assert as_hex(DxilModel().run(trial.job).buffers)[0] == words(expected)


@pytest.mark.parametrize(
    ("plant", "text"),
    [
        ("signed maximum", shader(UNSIGNED_MAXIMUM, [-1])),
        ("lost barrier", shader(EXCHANGE, [5, 6], top=SHARED)),
        ("thread in the grid", shader(IN_GROUP, [0, 0], grid=2)),
        ("all lanes for any", shader(voting("any"), [0, 2])),
    ],
    ids=lambda one: one[:20],
)
def test_a_planted_miscompile_is_wrong_code(backend, plant, text):
    assert edited(compiled(backend, text), *PLANTS[plant]).on(DxilModel()).verdict == "wrong-code"


def test_a_barrier_that_orders_nothing_may_go(backend):
    trial = compiled(backend, shader(f"{BARRIER}; {UNSIGNED_MAXIMUM}", [1, 2]))
    assert edited(trial, *PLANTS["lost barrier"]).on(DxilModel()).verdict == "ok"


def test_an_operation_that_is_not_modelled_is_named(backend):
    result = edited(compiled(backend, shader(UNSIGNED_MAXIMUM)), r"\(i32 39,", "(i32 41,").on(DxilModel())
    assert (result.verdict, result.signature) == ("inconclusive", "the operation 41 is not modelled")


@pytest.mark.parametrize(
    ("pattern", "replacement", "rule"),
    [
        ("  ret void", "  %z = freeze i32 0\n  ret void", "INSTR.ALLOWED"),
        ("  ret void", "  %z = add i8 1, 2\n  ret void", "TYPES.I8"),
        ("  ret void", "  %z = add i24 1, 2\n  ret void", "TYPES.INTWIDTH"),
        ("  ret void", "  %z = alloca [2 x [2 x i32]]\n  ret void", "TYPES.NOMULTIDIM"),
        ("  ret void", "  %z = alloca <2 x i32>\n  ret void", "TYPES.NOVECTOR"),
        ("  ret void", "  %z = fadd double 1.0, 2.0\n  ret void", "META.FLAGSUSAGE"),
        (
            "  ret void",
            "  br label %b\nb:\n  %z = add i32 1, 2\n  %zz = phi i32 [ 0, %0 ]\n  ret void",
            "BITCODE.VALID",
        ),
        (r"\(i32 39,", "(i32 30,", "INSTR.ILLEGALDXILOPFUNCTION"),
        (r"(i32 57, i8 1, i32 0), i32 0", r"\1, i32 1", "INSTR.OPCONSTRANGE"),
        (r"i8 1, i32 4\)\n  ret", r"i8 5, i32 4)\n  ret", "INSTR.WRITEMASKGAPFORUAV"),
        (r"(i32 139, \S+ \S+ i32 \S+) i32 0", r"\1 i32 4", "META.STRUCTBUFALIGNMENTOUTOFBOUND"),
        (r'(!"cs", i32 6), i32 2', r"\1, i32 0", "SM.OPCODE"),
    ],
)
def test_each_rule_is_checked(backend, pattern, replacement, rule):
    trial = compiled(backend, shader(UNSIGNED_MAXIMUM))
    broken = read_program(edited(trial, pattern, replacement).job.artifact.text)
    assert {one.rule.partition(":")[0] for one in violations(broken)} == {rule}


@pytest.fixture(scope="module")
def exchange(backend):
    return compiled(backend, shader(EXCHANGE, [5, 6], top=SHARED, model="6.6"))


@settings(max_examples=200)
@given(st.data())
def test_mangled_dxil_is_judged_or_refused(exchange, data):
    parts = re.findall(r"\w+|\W", exchange.job.artifact.text)
    numbers = st.sampled_from([at for at, part in enumerate(parts) if part.isdigit()])
    parts[data.draw(numbers)] = data.draw(st.sampled_from(["0", "1", "7", "999", parts[data.draw(numbers)]]))
    try:
        is_valid = not list(violations(read_program("".join(parts))))
    except (InvalidIR, Malformed):
        return
    if is_valid:
        result = exchange._replace(job=replace(exchange.job, artifact=Artifact("".join(parts)))).on(DxilModel())
        assert result.verdict in ("ok", "wrong-code", "inconclusive")


def test_most_generated_shaders_compile_and_are_compared(directx):
    plan = Plan.make(Request(Setup(directx), Flags(target="dxil")), 3)
    assert len(plan.known) > 20
    triage, results = plan.triage(), []
    with triage.tools:
        for index in range(100):
            recipe = seeded_recipe(3, index)
            generated = triage.generate(recipe, plan.profile, triage.steering(recipe))
            results.append(judge(triage.tools, generated.case, generated.expectation))
    built = [one for one in results if one.verdict in ("ok", "wrong-code", "inconclusive")]
    assert len(built) >= 70
    assert sum(one.verdict == "ok" and one.executor == "dxil-reader" for one in built) >= 0.9 * len(built)


@pytest.mark.parametrize("inputs", [[-1, 3], [0, 0]])
@pytest.mark.parametrize("filler", ["undef", "poison"])
def test_a_store_of_an_undefined_value_is_wrong_code(backend, filler, inputs):
    trial = compiled(backend, shader("%y = add i32 %x, %x", inputs))
    lost = edited(trial, r"(rawBufferStore\.i32\(i32 140, \S+ \S+, i32 \S+, i32 \S+, i32) %\w+", rf"\1 {filler}")
    assert lost.on(DxilModel()).verdict == "wrong-code"
