"""What single passes of the minimizer and the mutator propose, with no compiler to judge it."""

import random
import re
from dataclasses import replace

import pytest

from fuzz.campaign.mutations import mutated, with_another_type
from fuzz.triage import detail_passes, structure_passes, symbol_passes, type_passes, value_passes
from fuzz.triage.problem import Problem
from fuzz.triage.retyping import Retyping
from oracles.judge import judge, verify
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.ir.printer import print_module
from warpsmith.ir.types import DOUBLE, HALF
from warpsmith.source import saved_subject, subjects_in


class Refusing(Problem):
    """Keeps every candidate's text, and takes none."""

    def attempt(self, case, surely_valid=True, any_size=False):
        self.proposed.append(case.ir())
        return False


def case_of(body, rest=""):
    case = subjects_in(f"define ptx_kernel void @k(ptr %p) {{\n{body}\nret void\n}}\n{rest}")[0].case
    return replace(case, arguments=(bytes(64),))


def proposed_by(run, tools, case):
    verify(tools.compiler, case)
    problem = Refusing(tools, case, Result(Verdict.CRASH))
    problem.proposed = []
    run(problem)
    return problem.proposed


@pytest.mark.parametrize(("indices", "offset"), [("i32 1, i32 2", 24), ("i32 1, i8 -1", 12), ("i64 -1, i64 1", -12)])
def test_indices_become_their_byte_offset(tools, indices, offset):
    case = case_of(f"%a = getelementptr [4 x i32], ptr %p, {indices}\nstore i32 1, ptr %a")
    (flat,) = proposed_by(type_passes.flatten_addresses, tools, case)
    assert f"getelementptr i8, ptr %p, i64 {offset}\n" in flat


@pytest.mark.parametrize(
    ("run", "proposal"),
    [
        (detail_passes.natural_alignments, "store i32 %x, ptr @g, align 4"),
        (type_passes.flatten_addresses, "getelementptr i8, ptr %p, i64 4"),
        (value_passes.store_an_operand_instead, "store i64 %i"),
        (symbol_passes.replace_variables, "store i32 %x, ptr %p1"),
    ],
)
def test_a_type_of_unknown_size_does_not_stop_a_pass(tools, run, proposal):
    body = """
        %a = getelementptr <vscale x 4 x i32>, ptr %p, i32 1, i32 1
        %v = load <vscale x 4 x i32>, ptr %a, align 4
        %b = getelementptr [2 x i32], ptr %p, i32 0, i32 1
        %i = load i64, ptr %b, align 8
        %x = call i32 @f(<vscale x 4 x i32> %v, i64 %i)
        store i32 %x, ptr @h, align 4
        store i32 %x, ptr @g, align 1
    """
    rest = """
        @h = global target("spirv.Event") zeroinitializer
        @g = global i32 0
        declare i32 @f(<vscale x 4 x i32>, i64)
    """
    case = case_of(body, rest)
    assert any(proposal in text for text in proposed_by(run, tools, case))


FUNCTIONS = """
define void @ignores(ptr %p, i32 %x) {
  store i32 1, ptr %p
  ret void
}
define void @uses(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret void
}
"""


def test_a_function_loses_a_parameter_that_another_of_its_type_uses(tools):
    case = case_of("call void @ignores(ptr %p, i32 1)\ncall void @uses(ptr %p, i32 2)", FUNCTIONS)
    texts = [one for one in proposed_by(structure_passes.remove_parameters, tools, case) if "@ignores(ptr %p)" in one]
    assert texts
    assert all("@uses(ptr %p, i32 %x)" in one and "@uses(ptr %p, i32 2)" in one for one in texts)


def test_the_targets_of_an_indirect_call_lose_a_parameter_together(tools):
    body = "%c = load i1, ptr %p\n%f = select i1 %c, ptr @ignores, ptr @uses\ncall void %f(ptr %p, i32 1)"
    case = case_of(body, FUNCTIONS.replace("store i32 %x", "store i32 2"))
    shortened = ("@ignores(ptr %p)", "@uses(ptr %p)", "%f(ptr %p)")
    texts = proposed_by(structure_passes.remove_parameters, tools, case)
    assert {sum(one in text for one in shortened) for text in texts} == {0, 3}


def test_a_float_keeps_its_value_in_another_format():
    body = "%x = call {0} @llvm.fabs.{1}({0} 1.5)\nstore {0} %x, ptr %p, align 8"
    changed = Retyping.of_one(DOUBLE, HALF).module(case_of(body.format("double", "f64")).module)
    assert print_module(changed) == print_module(case_of(body.format("half", "f16")).module)


def test_a_longer_vector_repeats_its_constants():
    module = case_of("store <2 x i8> <i8 1, i8 2>, ptr %p").module
    assert "<3 x i8> <i8 1, i8 2, i8 1>" in print_module(Retyping.of_vectors(2, 3).module(module))


def test_a_mutated_atomic_access_stays_atomic():
    module = case_of("%x = load atomic i32, ptr %p monotonic, align 4").module
    texts = [mutated(module, random.Random(seed)) for seed in range(100)]
    assert any("volatile" in text for text in texts)
    assert all("load atomic" in text for text in texts)


def test_a_mutant_keeps_the_types_of_a_target_s_intrinsic():
    module = case_of(
        "%x = load <2 x bfloat>, ptr %p\n%n = load <2 x i8>, ptr %p\n%m = load i64, ptr %p\n"
        "%y = call <2 x bfloat> @llvm.nvvm.fmax.bf16x2(<2 x bfloat> %x, <2 x bfloat> %x)"
    ).module
    texts = {print_module(with_another_type(module, random.Random(seed))) for seed in range(60)}
    assert len(texts) > 3
    assert all("call <2 x bfloat> @llvm.nvvm.fmax.bf16x2" in text for text in texts)


def test_an_intrinsic_may_become_plain_arithmetic(tools):
    case = case_of("%x = load half, ptr %p\n%y = call half @llvm.maximum.f16(half %x, half 0.0)\nstore half %y, ptr %p")
    proposed = proposed_by(symbol_passes.replace_intrinsics, tools, case)
    assert [re.findall(r"%y = (\w+) half %x", text) for text in proposed] == [["fadd"], ["fmul"]]


def test_undef_becomes_null_where_it_can(tools):
    (proposed,) = proposed_by(type_passes.simplify_constants, tools, case_of("store ptr undef, ptr %p"))
    assert "store ptr null, ptr %p" in proposed


def test_invalid_ir_never_reaches_the_reference_even_if_the_compiler_crashes_first(script, llc):
    passing = f'case " $* " in *--version* | *help* | *-filetype=null*) exec {llc(22)} "$@" ;; esac'
    compiler = script("llc", f'{passing}\necho "LLVM ERROR: planted" >&2; kill -ABRT $$')
    shuffle = "%r = shufflevector <4 x i8> zeroinitializer, <4 x i8> zeroinitializer, <4 x i32> zeroinitializer"
    case = saved_subject(f"define ptx_kernel void @k() {{\n{shuffle}\nret void\n}}").case
    with Toolchain(Setup(compiler).emulated()) as tools:
        problem = Problem(tools, case, judge(tools, case))
        scalar = Retyping.of_vectors(4, 0).case(case, problem.layout)
        assert (problem.result.verdict, problem.is_defined) == ("crash", True)
        assert not problem.attempt(scalar, surely_valid=False, any_size=True)
