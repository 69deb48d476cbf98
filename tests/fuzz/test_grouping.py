"""One bug is one finding, two bugs are two, and a query is as narrow as its bug."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.queries.elements import Index
from fuzz.triage.generalizing import query_of
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.symptoms import SymptomClass, Symptoms
from generators.build import draft
from generators.recipe import Profile
from generators.strategies import recipes
from oracles.symptom import Kind, Stage, Symptom
from oracles.verdict import Result
from warpsmith.backends.targets import SPIRV
from warpsmith.source import subjects_in


def crash(message, place="", kind=Kind.ERROR):
    return Result.of(Symptom(kind, Stage.BACKEND, "backend", message, place))


def signal(name, place=""):
    return crash(name, place, Kind.SIGNAL)


def wrong(kind=Kind.WRONG_BYTES, diagnostic="wrong bytes", **fields):
    return Result.of(Symptom(kind, Stage.RUN, "emulator", diagnostic, **fields))


WRONG = wrong()
LIBRARY = crash("unsupported library call operation", "NVPTX DAG->DAG Pattern Instruction Selection")


def kernel(body, head="", parameters="ptr %out, ptr %in"):
    return subjects_in(f"{head}\ndefine ptx_kernel void @k({parameters}) {{\n{body}\nret void\n}}")[0].case


def computing(type_, code, result=None):
    return kernel(f"%x = load {type_}, ptr %in\n{code}\nstore {result or type_} %r, ptr %out")


def binary(op, type_="i32"):
    return computing(type_, f"%r = {op} {type_} %x, %x")


def cast(op, source, result):
    return computing(source, f"%r = {op} {source} %x to {result}", result)


def guarded(op, type_="i64"):
    return computing(
        type_, f"%c = icmp ult {type_} %x, 64\n%s = {op} {type_} 1, %x\n%r = select i1 %c, {type_} %s, {type_} 0"
    )


def with_global(type_):
    return kernel(
        "%r = load i8, ptr addrspace(1) @g\nstore i8 %r, ptr %out", f"@g = addrspace(1) global {type_} zeroinitializer"
    )


def has(case, query):
    return bool(query.sites(Index(case, 22)))


def are_one(first, second):
    first, second = (Fingerprint.of(*(*one, None)[:3]) for one in (first, second))
    assert first.is_same_bug(second) == second.is_same_bug(first)
    return first.is_same_bug(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((binary("frem", "half"), WRONG), (binary("frem", "<4 x double>"), WRONG)),
        ((binary("xor", "i16"), WRONG), (binary("xor", "i24"), wrong(Kind.FAULT, "load out of bounds"))),
        ((cast("fptoui", "float", "i1"), WRONG), (cast("fptosi", "double", "i1"), WRONG)),
        ((guarded("shl"), WRONG), (guarded("lshr"), WRONG)),
        tuple(
            (binary(op), crash("Bad machine code: a size"), "amdgpu-prelegalizer-combiner") for op in ("add", "udiv")
        ),
        ((binary("add"), crash("unable to legalize: G_SMIN")), (binary("sub"), crash("unable to legalize: G_UMAX"))),
        ((binary("add"), signal("SIGSEGV"), "postrapseudos"), (binary("udiv"), signal("SIGSEGV"), "postrapseudos")),
        ((cast("uitofp", "i65", "float"), LIBRARY), (cast("sitofp", "i128", "double"), LIBRARY)),
        (
            (with_global("<4 x i1>"), signal("heap corruption"), "gvn"),
            (with_global("[2 x <2 x i4>]"), signal("SIGSEGV", "X")),
        ),
        (
            (binary("mul"), crash("Cannot select: v2i16 mulhs", "X")),
            (binary("sdiv"), crash("Cannot select: i32 mulhs", "X")),
        ),
    ],
)
def test_one_bug(first, second):
    assert are_one(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((binary("xor"), WRONG), (binary("ashr"), WRONG)),
        ((binary("shl"), WRONG), (binary("ashr"), WRONG)),
        ((binary("add"), WRONG, "slsr"), (binary("add"), WRONG, "gvn")),
        ((cast("sitofp", "i1", "bfloat"), WRONG), (cast("sitofp", "i32", "bfloat"), WRONG)),
        ((with_global("<4 x i1>"), WRONG), (with_global("[2 x <3 x i32>]"), WRONG)),
        ((cast("uitofp", "i65", "float"), LIBRARY), (binary("udiv", "i65"), LIBRARY)),
        ((binary("frem", "float"), signal("SIGSEGV", "X")), (with_global("fp128"), signal("SIGSEGV", "X"))),
        ((binary("mul"), crash("Cannot select: i1 mul", "X")), (binary("mul"), crash("Cannot select: i32 mul", "X"))),
    ],
)
def test_two_bugs_with_one_symptom(first, second):
    assert not are_one(first, second)


def test_a_query_has_the_operations_their_types_and_their_flow():
    query = query_of(guarded("shl"), guarded("shl"), 22)
    apart = computing("i64", "%c = icmp ult i64 %x, 64\n%s = shl i64 1, %x\n%r = select i1 %c, i64 %x, i64 0")
    matches = [has(case, query) for case in (guarded("shl"), apart, guarded("shl", "i16"), guarded("lshr"))]
    assert matches == [True, False, False, False]


def test_a_query_widens_to_the_kernel_that_was_minimized():
    query = query_of(binary("udiv", "i8"), binary("udiv", "<4 x i16>"), 22)
    cases = binary("udiv", "i16"), binary("udiv", "i128"), binary("sdiv", "i16")
    assert [has(case, query) for case in cases] == [True, False, False]


@given(recipes(), st.booleans())
def test_any_kernel_has_its_own_query(recipe, loose):
    case = draft(recipe, Profile()).case
    query = query_of(case, case, 22, loose)
    assert has(case, query)
    assert query.text != "function" or case.size == 1


TEXT = st.from_regex(r"[!-~][ -~]*", fullmatch=True)
FINDINGS = st.one_of(
    st.builds(crash, TEXT, TEXT | st.just("")),
    st.builds(signal, st.sampled_from(["SIGSEGV", "exit status N", "heap corruption"]), TEXT),
    st.builds(
        lambda kind, tool, text: Result.of(Symptom(kind, Stage.OUTPUT, tool, text)),
        st.sampled_from([Kind.REJECTED, Kind.TOOL_CRASH]),
        st.sampled_from(["ptxas", "spirv-val"]),
        TEXT,
    ),
    st.builds(lambda text: Result.of(Symptom(Kind.TIMEOUT, Stage.BACKEND, "backend", text)), TEXT),
    st.builds(
        lambda kind, is_hardware_only: wrong(kind, kind.value, is_hardware_only=is_hardware_only),
        st.sampled_from([Kind.WRONG_BYTES, Kind.POISON, Kind.MISALIGNED, Kind.WRONG_SPACE, Kind.ENDLESS, Kind.FAULT]),
        st.booleans(),
    ),
)


@given(FINDINGS)
def test_a_failure_has_its_own_symptoms(result):
    assert Symptoms.of(result).include(result)


@given(FINDINGS)
def test_a_class_of_symptoms_is_stored_without_loss(result):
    assert SymptomClass.from_stored(SymptomClass.of(result).stored()) == SymptomClass.of(result)


def test_the_words_of_a_diagnostic_do_not_decide_its_class():
    assert SymptomClass.of(crash("SIGSEGV is misaligned on the GPU only")).category is None
    assert SymptomClass.of(wrong(Kind.FAULT, "misaligned on the GPU only")) == SymptomClass.of(WRONG)


def test_a_bug_on_the_gpu_is_one_finding_by_what_its_shapes_share():
    def stored(op, align):
        return kernel(
            f"%x = load float, ptr %in, align 4\n%r = {op} float %x, %x\nstore float %r, ptr %out, align {align}"
        )

    only_there = wrong(is_hardware_only=True, assembler="ptxas")
    assert are_one((stored("fadd", 1), only_there), (stored("fmul", 2), only_there))
    assert not are_one((stored("fadd", 1), only_there), (stored("fadd", 1), WRONG))
    query = query_of(stored("fadd", 2), stored("fadd", 2), 22, loose=True, shared=["unaligned store"])
    assert [has(stored("fdiv", align), query) for align in (1, 2, 4, 16)] == [True, True, False, False]


@pytest.mark.parametrize(("blamed", "is_one"), [("codegenprepare", True), ("nvptx-isel", False), (None, False)])
def test_one_assertion_in_one_small_pass_is_one_bug(blamed, is_one):
    failed = crash("Create Assertion `castIsValid(op, S, Ty)' failed")
    assert are_one((binary("mul"), failed, blamed), (binary("udiv"), failed, blamed)) == is_one


def test_a_variable_of_vectors_is_the_cause_whatever_reads_it():
    head = "@g = global [1 x <2 x half>] [<2 x half> <half 1.0, half 1.0>]"
    load = "%x = load <2 x half>, ptr @g\n"
    stored = kernel(load + "store <2 x half> %x, ptr %out", head)
    extended = kernel(load + "%r = fpext <2 x half> %x to <2 x float>\nstore <2 x float> %r, ptr %out", head)
    assert are_one((stored, WRONG), (extended, WRONG))


def test_a_crash_is_one_bug_whatever_the_sign_or_the_length():
    def overflow(sign):
        return computing(
            "i32", f"%r = call {{ i32, i1 }} @llvm.{sign}mul.with.overflow.i32(i32 %x, i32 %x)", "{ i32, i1 }"
        )

    def splat(count):
        return kernel("%r = load i8, ptr @g", f"@g = global [1 x <{count} x half>] [<{count} x half> splat (half 1.0)]")

    assert are_one((overflow("u"), LIBRARY), (overflow("s"), LIBRARY))
    assert are_one((splat(2), signal("SIGILL")), (splat(3), signal("SIGILL")))
    assert not are_one((splat(2), WRONG), (splat(3), WRONG))


def test_two_shapes_that_different_releases_have_are_two_bugs():
    one = replace(Fingerprint.of(binary("frem", "half"), WRONG, None), releases=(("llc-21", True), ("llc-20", False)))
    assert one.is_same_bug(replace(one, releases=(("llc-21", True), ("llc-19", True))))
    assert not one.is_same_bug(replace(one, releases=(("llc-21", False),)))


def test_one_change_in_the_output_is_one_bug_whatever_the_operations():
    xor, negation = (Fingerprint.of(case, WRONG, None) for case in (binary("xor"), binary("fsub", "float")))
    assert replace(xor, changes=("or bN", "xor bN")).is_same_bug(replace(negation, changes=("xor bN",)))
    assert not replace(xor, changes=("cvt sN",)).is_same_bug(replace(xor, changes=("cvt rz",)))


def test_a_lost_ordering_is_one_bug_whatever_the_operation():
    lost = wrong(Kind.LOST_ORDERING, "atomicrmw loses its ordering or its scope")
    first, second, third = (kernel(f"%r = atomicrmw {op} ptr %out, i32 1 acquire") for op in ("add", "xor", "min"))
    assert are_one((first, lost), (second, lost))
    assert [has(third, query_of(first, first, 22, loose)) for loose in (False, True)] == [False, True]


def test_a_shaders_odd_widths_are_grouped_by_whether_their_sign_matters():
    def shader(op):
        case = computing("i32", f"%n = trunc i32 %x to i12\n%m = {op} i12 %n, 3\n%r = zext i12 %m to i32")
        return replace(case, target=SPIRV), WRONG

    pairs = ("add", "shl"), ("ashr", "sdiv"), ("add", "sdiv")
    assert [are_one(*map(shader, pair)) for pair in pairs] == [True, True, False]


@pytest.mark.parametrize(
    ("has_it", "options", "is_one"),
    [("-++-", ("gfx1100",), True), ("-++-", (), False), ("-+++", ("gfx1100",), False), ("+++-", ("gfx1100",), False)],
)
def test_failures_that_came_and_went_together_on_one_processor_are_one_bug(has_it, options, is_one):
    releases = tuple((f"llc-{release}", sign == "+") for release, sign in enumerate(has_it, 20))
    one, other = (
        replace(Fingerprint.of(binary(op), WRONG, None), releases=releases, options=options) for op in ("xor", "mul")
    )
    assert one.is_same_bug(other) is is_one
    assert not one.is_same_bug(replace(other, options=("gfx942",)))
    assert Fingerprint.from_json(one.as_json()) == one


@pytest.mark.parametrize(("type_", "is_one"), [("i1", True), ("i32", False)])
def test_opcodes_that_break_one_rule_on_one_unusual_type_are_one_bug(type_, is_one):
    def rejected(opcode):
        return Result.of(Symptom(Kind.REJECTED, Stage.OUTPUT, "spirv-val", f"Expected int as Result Type: {opcode}"))

    assert (
        are_one((binary("lshr", type_), rejected("ShiftRightLogical")), (binary("sdiv", type_), rejected("SDiv")))
        is is_one
    )
