"""The Vulkan executor and its witness, on shaders that are written in SPIR-V."""

import os
import signal
import subprocess
from contextlib import closing

import pytest

from oracles.artifact import Artifact
from oracles.executor import Argument, Job
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from oracles.vulkan.executor import Vulkan
from oracles.vulkan.listing import float_bits
from oracles.vulkan.model import SpirvModel
from warpsmith.backends.process import Server
from warpsmith.backends.targets import SPIRV
from warpsmith.case import Launch
from warpsmith.ir import types
from warpsmith.ir.resources import Binding, Slot
from warpsmith.source import subjects_in

pytestmark = pytest.mark.usefixtures("vulkan")

MODULE = """OpCapability Shader
OpCapability Int8
OpCapability StorageBuffer8BitAccess
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %buffer
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "file"
OpDecorate %array ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%word = OpTypeInt 32 0
%byte = OpTypeInt 8 0
%array = OpTypeRuntimeArray %word
%block = OpTypeStruct %array
%to_block = OpTypePointer StorageBuffer %block
%to_element = OpTypePointer StorageBuffer %word
%buffer = OpVariable %to_block StorageBuffer
%field = OpConstant %word 0
%one = OpConstant %word 1
%index = OpConstant %word 0
%value = OpConstant %word 7
%main = OpFunction %void None %signature
%entry = OpLabel
%place = OpAccessChain %to_element %buffer %field %index
OpStore %place %value
OpReturn
OpFunctionEnd
"""
BYTES = {
    "Array %word": "Array %byte",
    "StorageBuffer %word": "StorageBuffer %byte",
    "%word 7": "%byte 7",
    "ArrayStride 4": "ArrayStride 1",
}


def job(size=8, index=0, edits=None):
    text = MODULE.replace("%index = OpConstant %word 0", f"%index = OpConstant %word {index}")
    for old, new in (edits or {}).items():
        assert old in text
        text = text.replace(old, new)
    binary = subprocess.check_output(["spirv-as", "--target-env", "vulkan1.3", "-", "-o", "-"], input=text.encode())
    return Job(Artifact(text, binary), "main", Launch(), (Argument(bytes(size), True),), slots=(Slot(Binding(0, 0)),))


@pytest.mark.parametrize(("size", "index", "edits"), [(8, 2, None), (64, 16, None), (64, 500, None), (3, 3, BYTES)])
def test_a_store_past_a_buffer_is_a_fault(vulkan, size, index, edits):
    assert [one.run(job(size, index, edits)).fault for one in (vulkan, SpirvModel())] == ["store out of bounds"] * 2


@pytest.mark.parametrize(
    ("size", "index", "edits", "expected"), [(8, 1, None, "0000000007000000"), (3, 2, BYTES, "000007")]
)
def test_a_store_to_the_last_element_is_not(vulkan, size, index, edits, expected):
    assert [one.run(job(size, index, edits)).buffers[0].hex() for one in (vulkan, SpirvModel())] == [expected] * 2


def test_a_buffer_s_length_counts_only_its_data(vulkan):
    edits = {"OpStore %place %value": "%length = OpArrayLength %word %buffer 0\nOpStore %place %length"}
    assert vulkan.run(job(8, 0, edits)).buffers[0].hex() == "0200000000000000"


def test_a_stray_store_of_the_compiler_s_is_wrong_code(llc, script):
    handle = 'target("spirv.VulkanBuffer", [0 x i32], 12, 1)'
    pointer = f"call ptr addrspace(11) @llvm.spv.resource.getpointer({handle} %a, i32"
    text = f"""; WARPSMITH: --arg zeros:16
    target triple = "{SPIRV.triple}"
    @a = private constant [2 x i8] c"a\\00"
    define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {{
      %a = call {handle} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @a)
      %p = {pointer} 3)
      store i32 0, ptr addrspace(11) %p
      ret void
    }}"""
    planted = script("llc", f"sed 's/, i32 3)/, i32 4)/' | {llc(22)} \"$@\"")  # No byte that is compared changes.
    with Toolchain(Setup(planted, executor="emulator")) as tools:
        result = judge_subject(tools, subjects_in(text)[0])[1]
    assert (result.verdict, result.signature, result.executor) == ("wrong-code", "store out of bounds", "vulkan")


@pytest.mark.parametrize(
    ("signals", "obstacle"),
    [
        ([signal.SIGKILL], ""),
        ([signal.SIGTERM, signal.SIGKILL], "the driver's process is killed from outside"),
        ([signal.SIGSEGV], "the driver crashes"),
    ],
)
def test_a_child_that_is_killed_from_outside_gets_one_more_try(monkeypatch, signals, obstacle):
    remaining, ask = list(signals), Server.ask

    def killing(child, question, seconds):
        if question and remaining:
            os.kill(child.pid, remaining.pop(0))
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        return ask(child, question, seconds)

    monkeypatch.setattr(Server, "ask", killing)
    with closing(Vulkan()) as driver:
        assert (driver.run(job()).obstacle, remaining) == (obstacle, [])
        assert driver.run(job()).buffers[0].hex() == "0700000000000000"


@pytest.mark.parametrize(
    "edits",
    [
        {"%field = OpConstant %word 0": "%field = OpConstantNull %word"},
        {'OpString "file"': 'OpString "two\n\nlines, and \\"OpEntryPoint\'"'},
        {"%entry = OpLabel": "OpLine %file 1 1\n%entry = OpLabel"},
    ],
)
def test_the_witness_reads_what_the_driver_runs(vulkan, edits):
    assert [one.run(job(edits=edits)).buffers[0].hex() for one in (vulkan, SpirvModel())] == ["0700000000000000"] * 2


@pytest.mark.parametrize(
    "edits",
    [
        {"OpExecutionMode %main LocalSize 1 1 1": "OpExecutionModeId %main LocalSizeId %one %one %one"},
        {"%main = ": "%n = OpSpecConstant %word 2\n%row = OpTypeArray %word %n\n%to_row = OpTypePointer Private %row\n%rows = OpVariable %to_row Private\n%main = "},
    ],
)  # fmt: skip
def test_the_witness_says_what_it_lacks(edits):
    assert SpirvModel().run(job(edits=edits)).obstacle.endswith("is not modelled")


@pytest.mark.parametrize(
    ("type_", "text", "bits"),
    [
        (types.FLOAT, "-1.5", 0xBFC00000),
        (types.FLOAT, "0x1p-149", 1),
        (types.FLOAT, "-0x1p+128", 0xFF800000),
        (types.FLOAT, "0x1.800002p+128", 0x7FC00001),
        (types.HALF, "0x1.ffcp+15", 0x7BFF),
        (types.HALF, "0x1p+16", 0x7C00),
        (types.DOUBLE, "-0x1.8000000000001p+1024", 0xFFF8000000000001),
    ],
)
def test_constants_keep_every_bit(type_, text, bits):
    assert float_bits(type_, text) == bits
