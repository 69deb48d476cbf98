"""The reference and the emulator each have libdevice, NVVM's intrinsics and printf, and must agree on them."""

import random

import numpy as np
import pytest

from oracles.inputs.numbers import Style, numbers
from oracles.judge import judge
from oracles.reading import subjects_for
from oracles.reference import interpret, library
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module, parse_type
from warpsmith.ir.types import length, scalar, width

THREADS = 96
TYPES = {"f": "float", "d": "double", "s": "i16", "i": "i32", "l": "i64", "h": "half", "H": "<2 x half>", "b": "bfloat"}
LIBDEVICE = {
    name: signature
    for name, (signature, _) in library._table("nvptx").items()
    if name.startswith("__nv_") and not {"p", "v"} & set(signature)
}
NVVM = {
    "ex2.approx.f32": "ff", "lg2.approx.ftz.f": "ff", "sin.approx.f": "ff", "rsqrt.approx.d": "dd", "div.full": "fff",
    "div.approx.f": "fff", "sqrt.approx.f": "ff", "rcp.approx.ftz.d": "dd", "fma.rn.relu.f16": "hhhh", "fns": "iiii",
    "fmin.xorsign.abs.f16x2": "HHH", "fma.rn.sat.f16x2": "HHHH", "f2tf32.rna": "if", "ff.to.e4m3x2.rn": "sff",
    "f16x2.to.e5m2x2.rn.relu": "sH", "e4m3x2.to.f16x2.rn": "Hs", "f2bf16.rz.relu": "bf", "round.f": "ff",
}  # fmt: skip


def calling(name, signature):
    """Each thread calls it on its own values: a third each are plain, random and at the edges."""
    result, *types = (TYPES[letter] for letter in signature)
    loads = "\n".join(
        f"%p{at} = getelementptr {one}, ptr %in{at}, i32 %t\n%x{at} = load {one}, ptr %p{at}"
        for at, one in enumerate(types)
    )
    text = f"""declare {result} @{name}({", ".join(types)})
    define ptx_kernel void @k(ptr %out{"".join(f", ptr %in{at}" for at in range(len(types)))}) {{
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      {loads}
      %r = call {result} @{name}({", ".join(f"{one} %x{at}" for at, one in enumerate(types))})
      %own = getelementptr {result}, ptr %out, i32 %t
      store {result} %r, ptr %own
      ret void
    }}"""
    source, arguments = np.random.default_rng(random.Random(name).getrandbits(32)), []
    for type_ in map(parse_type, [result, *types]):
        styles = Style.PLAIN, Style.RANDOM, Style.EDGES
        bits = np.concatenate([numbers(one, scalar(type_), length(type_) * THREADS // 3, source) for one in styles])
        arguments.append(bits.astype(f"<u{width(type_) // 8}").tobytes())
    return Case(parse_module(text), "k", Launch(1, THREADS), tuple(arguments), Codegen("sm_90"), skips_lowering=True)


def is_compared_and_right(tools, name, signature):
    case = calling(name, signature)
    expectation = interpret(case)
    return judge(tools, case).verdict == "ok" and expectation.unknown < 0.9 * expectation.written


def test_libdevice(tools):
    assert len(LIBDEVICE) > 250
    assert [name for name, signature in LIBDEVICE.items() if not is_compared_and_right(tools, name, signature)] == []


@pytest.mark.parametrize("name", NVVM)
def test_nvvm(tools, name):
    assert is_compared_and_right(tools, f"llvm.nvvm.{name}", NVVM[name])


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("llvm.nvvm.sin.approx.f", "s/sin.approx/cos.approx/"),
        ("__nv_expf", "s/__nv_expf/__nv_expm1f/"),
        ("llvm.nvvm.ex2.approx.f32", r"s/st.global.b32.*, (%r[0-9]+);/add.s32 \1, \1, 8; &/"),  # Eight ulps.
    ],
)
def test_a_result_outside_the_bound_is_wrong(llc, script, name, edit):
    with Toolchain(Setup(script("llc", f"{llc(22)} \"$@\" | sed -E '{edit}'"), executor="emulator")) as tools:
        assert judge(tools, calling(name, "ff")).verdict == "wrong-code"


PRINTS = """@format = private constant [7 x i8] c"%d %f\\0A\\00"
declare i32 @vprintf(ptr, ptr)
define ptx_kernel void @k(i32 %n, double %x) {
  %values = alloca { i32, double }
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp slt i32 %t, %n
  br i1 %inside, label %print, label %done
print:
  %code = add i32 %t, 1234
  store i32 %code, ptr %values
  %second = getelementptr i8, ptr %values, i32 8
  store double %x, ptr %second
  %status = call i32 @vprintf(ptr @format, ptr %values)
  br label %done
done:
  ret void
}"""


@pytest.mark.parametrize(("edit", "verdict"), [("", "ok"), ("s/ 1234;/ 1235;/", "wrong-code")])
def test_what_a_kernel_prints_is_compared(llc, script, edit, verdict):
    with Toolchain(Setup(script("llc", f"{llc(22)} \"$@\" | sed '{edit}'"), executor="emulator")) as tools:
        _, result = judge_subject(tools, *subjects_for(tools, PRINTS))
    assert result.verdict == verdict
    assert result.checked.messages_compared > 1
