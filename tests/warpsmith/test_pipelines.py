"""`default<On>` means the same to every kind of compiler as it does to `opt`."""

from contextlib import closing

import pytest

from warpsmith.backends.catalog import open_compiler
from warpsmith.backends.compiler import Task
from warpsmith.backends.targets import NVPTX, Codegen

PAIR = """define void @pair(ptr noalias %p, ptr noalias %q) {
  %p1 = getelementptr half, ptr %p, i64 1
  %q1 = getelementptr half, ptr %q, i64 1
  %a = load half, ptr %p, align 4
  %b = load half, ptr %p1, align 2
  %c = fadd half %a, 1.0
  %d = fadd half %b, 1.0
  store half %c, ptr %q, align 4
  store half %d, ptr %q1, align 2
  ret void
}"""
LOOP = """define void @loop(ptr addrspace(1) noalias %p) {
entry:
  br label %body
body:
  %i = phi i64 [0, %entry], [%next, %body]
  %at = getelementptr inbounds half, ptr addrspace(1) %p, i64 %i
  %a = load half, ptr addrspace(1) %at, align 2
  %b = fadd half %a, 1.0
  store half %b, ptr addrspace(1) %at, align 2
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 100000
  br i1 %done, label %exit, label %body
exit:
  ret void
}"""


@pytest.fixture(scope="module", params=["llvmlite", "opt", "library"])
def compiler(request, llc):
    name = "llvmlite" if request.param == "llvmlite" else llc(22)
    if request.param == "library":
        with closing(open_compiler(name)) as linked:
            name = str(linked.files()[-1])
    with closing(open_compiler(name)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("ir", "triple", "arch", "mark"),
    [(PAIR, NVPTX.triple, "sm_80", "<2 x half>"), (LOOP, "amdgcn-amd-amdhsa", "gfx942", "llvm.loop.isvectorized")],
    ids=["slp", "loop"],
)
def test_the_vectorizers_run_from_o2(compiler, ir, triple, arch, mark):
    text = f'target triple = "{triple}"\n{ir}'
    tasks = [Task(text, triple, Codegen(arch, passes=f"default<O{level}>"), "optimize") for level in (1, 2, 3)]
    assert [mark in compiler.run(task).output for task in tasks] == [False, True, True]
