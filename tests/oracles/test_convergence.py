"""What is checked on the text of the PTX: convergent instructions, and assembly that reflection rules out."""

import pytest

from oracles.artifact import Artifact
from oracles.judge import compile_case, judge
from oracles.validators.convergence import KeptConvergence
from oracles.validators.live_assembly import live_assembly
from oracles.verdict import Verdict
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module

BARRIER = "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)"


def kernel(body, before="", arch="sm_80"):
    text = f"{before}\ndefine ptx_kernel void @k(ptr %out) {{\nentry:\n{body.replace('|', chr(10))}\nret void\n}}"
    return Case(parse_module(text), "k", Launch(1, 64), (bytes(4),), Codegen(arch))


def branching(test, before="", inside=""):
    return kernel(
        f"%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()|{before}|%c = icmp {test}|br i1 %c, label %then, label %end|"
        f"then:|{inside}|store i32 1, ptr %out|br label %end|end:"
    )


@pytest.mark.parametrize(
    ("test", "is_moved", "verdict"),
    [
        ("eq i32 %t, 5", False, Verdict.OK),
        ("eq i32 %t, 5", True, Verdict.WRONG_CODE),
        ("ult i32 %t, 32", True, Verdict.OK),  # No warp parts there.
    ],
)
def test_a_barrier_must_not_move_under_a_divergent_branch(tools, test, is_moved, verdict):
    case = branching(test, before=BARRIER)
    ptx = compile_case(tools, branching(test, inside=BARRIER) if is_moved else case).ptx
    (result,) = KeptConvergence().validate([(case, Artifact(ptx))])
    assert (result.verdict, result.oracles) == (verdict, ("convergence",))


def test_the_oracle_is_not_named_where_the_ir_itself_has_the_branch(tools):
    case = branching("eq i32 %t, 5", inside=BARRIER)
    (result,) = KeptConvergence().validate([(case, compile_case(tools, case).artifact)])
    assert (result.verdict, result.oracles) == (Verdict.OK, ())


def reflecting(least, arch):
    return kernel(
        "%a = call i32 @llvm.nvvm.reflect(ptr addrspacecast (ptr addrspace(1) @name to ptr))|"
        f"%c = icmp sge i32 %a, {least}|br i1 %c, label %then, label %end|"
        'then:|call void asm sideeffect "fence.proxy.async;", ""()|br label %end|end:|store i32 1, ptr %out',
        '@name = private addrspace(1) constant [12 x i8] c"__CUDA_ARCH\\00"',
        arch,
    )


@pytest.mark.parametrize(("arch", "count"), [("sm_80", 0), ("sm_90", 1)])
def test_reflection_rules_out_assembly_by_the_processor(arch, count):
    assert len(list(live_assembly(reflecting(900, arch)))) == count


def test_live_assembly_that_the_processor_lacks_is_the_kernels_own_fault(tools):
    assert judge(tools, reflecting(800, "sm_80")).verdict is Verdict.UNSUPPORTED
    assert judge(tools, reflecting(900, "sm_80")).verdict is Verdict.OK
