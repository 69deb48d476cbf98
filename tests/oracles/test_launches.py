"""Shapes, clusters and links: the reference gives the values that are worked out here, and every executor agrees."""

import itertools
import os
import re
import struct
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oracles.artifact import Artifact
from oracles.comparison import job_of, wrong_bytes
from oracles.cuda.executor import Cuda
from oracles.executor import Executor
from oracles.host import run_on_host
from oracles.judge import build_all, judge
from oracles.ptx.emulator import Emulator
from oracles.reference import Indeterminate, Undefined, interpret
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.ptxas import Ptxas
from warpsmith.bounds import bounds_of, without_bounds
from warpsmith.case import Launch
from warpsmith.ir.parser import parse_module
from warpsmith.source import subjects_in

GRID, BLOCK, CLUSTER = (4, 3, 2), (3, 2, 2), (2, 1, 2)
SHAPES = "--grid 4,3,2 --block 3,2,2"
SREG = "call i32 @llvm.nvvm.read.ptx.sreg."


def case_of(flags, text):
    return with_any_arguments(subjects_in(f"; WARPSMITH: {flags}\n{text}")[0], 22)


def places():
    """Each thread's block and place in it, with x counting fastest."""
    for *block, z, y, x in itertools.product(*map(range, GRID[::-1] + BLOCK[::-1])):
        yield np.array(block[::-1]), np.array([x, y, z])


def rows(case, size=4):
    return np.frombuffer(interpret(case).buffers[0].data, f"<u{size}").reshape(case.launch.threads, -1).tolist()


def storing(reads, type_="i32", pointer="ptr"):
    """Stores what each of these gives. The first six are the thread's and then the block's place, and choose the row."""
    lines = [f"%v{at} = {read}" for at, read in enumerate(reads)] + [f"%n6 = add {type_} 0, 0"]
    for at, size in reversed(list(enumerate(BLOCK + GRID))):
        lines += [f"%m{at} = mul {type_} %n{at + 1}, {size}", f"%n{at} = add {type_} %m{at}, %v{at}"]
    for at in range(len(reads)):
        lines += [f"%p{at} = getelementptr [{len(reads)} x {type_}], {pointer} %out, {type_} %n0, i32 {at}"]
        lines += [f"store {type_} %v{at}, {pointer} %p{at}"]
    return "\n".join([*lines, "ret void"]), f"{SHAPES} --arg zeros:{288 * len(reads) * int(type_[1:]) // 8}"


def ptx_registers():
    vectors = ["tid", "ctaid", "ntid", "nctaid", "clusterid", "nclusterid", "cluster.ctaid", "cluster.nctaid"]
    names = [f"{name}.{axis}" for name in vectors for axis in "xyz"] + ["cluster.ctarank", "cluster.nctarank", "laneid"]
    body, flags = storing([f"{SREG}{name}()" for name in names])
    return case_of(
        f"--arch sm_90 {flags}", f'define ptx_kernel void @k(ptr %out) "nvvm.cluster_dim"="2,1,2" {{\n{body}\n}}'
    )


# A struct points to a buffer, which points to the one that is written.
LINKED = """define ptx_kernel void @k(ptr byval({i32, ptr}) align 8 %s, ptr %in) {
%field = getelementptr i8, ptr %s, i64 8
%table = load ptr, ptr %field
%entry = getelementptr i8, ptr %table, i64 8
%out = load ptr, ptr %entry
%alias = load ptr, ptr %table
%n = load i32, ptr %s
%x = load i32, ptr %alias
%sum = add i32 %n, %x
store i32 %sum, ptr %out
ret void
}"""
LINKS = "--block 1 --arg i32:5,0*3 --arg i32:7 --arg zeros:17 --arg zeros:4 --link 0+8=2 --link 2+8=3 --link 2+0=1"


@pytest.fixture(scope="module")
def llc_22(llc):
    with Toolchain(Setup(llc(22), executor="emulator")) as tools:
        yield tools


def job_for(tools, case):
    return job_of(case, build_all(tools, [case])[0].artifact, interpret(case), tools.release)


def test_ptx_registers(llc_22):
    case, expected = ptx_registers(), []
    for block, thread in places():
        cluster, inside = np.divmod(block, CLUSTER)
        ranks = inside @ (1, 2, 2), 4, thread @ (1, 3, 6)
        expected.append([*thread, *block, *BLOCK, *GRID, *cluster, 2, 3, 1, *inside, *CLUSTER, *ranks])
    assert rows(case) == expected
    assert judge(llc_22, case).verdict == "ok"


@pytest.mark.parametrize("edit", [("%tid.y", "%tid.z"), ("%nctaid.z", "%nctaid.y"), (".reqnctapercluster 2, 1, 2", "")])
def test_the_emulator_shows_a_wrong_axis_and_a_lost_cluster(llc_22, edit):
    case = ptx_registers()
    job = job_for(llc_22, case)
    run = Emulator().run(replace(job, artifact=Artifact(job.ptx.replace(*edit))))
    assert len(wrong_bytes(interpret(case), run.buffers)[0])


def test_amdgpu_segments(llc_22):
    reads = [f"call i32 @llvm.amdgcn.{name}.id.{axis}()" for name in ("workitem", "workgroup") for axis in "xyz"]
    fields = [("implicitarg", at) for at in range(0, 20, 4)] + [("dispatch", at) for at in range(4, 24, 4)]
    body, flags = storing([*reads, *(f"load i32, ptr addrspace(4) %{name}{at}" for name, at in fields)])
    start = [f"%{name} = call ptr addrspace(4) @llvm.amdgcn.{name}.ptr()" for name in dict(fields)]
    start += [f"%{name}{at} = getelementptr i8, ptr addrspace(4) %{name}, i64 {at}" for name, at in fields]
    case = case_of(
        f"--target amdgpu {flags}", "\n".join(["define amdgpu_kernel void @k(ptr %out) {", *start, body, "}"])
    )
    sizes = [3 | 2 << 16, 2]
    assert rows(case) == [[*thread, *block, *GRID, *sizes, *sizes, 12, 6, 4] for block, thread in places()]
    assert judge(llc_22, case).verdict == "ok"


def test_shader_ids_on_vulkan(llc, vulkan):
    names = "thread.id.in.group", "group.id", "thread.id"
    body, flags = storing([f"call i32 @llvm.spv.{name}.i32(i32 {axis})" for name in names for axis in range(3)])
    handle = 'target("spirv.VulkanBuffer", [0 x i32], 12, 1)'
    body = re.sub(
        r"%p(\d) = getelementptr.*\nstore i32 (%v\d), .*",
        rf"%r\1 = mul i32 %n0, 9\n%i\1 = add i32 %r\1, \1\n"
        rf"%p\1 = call ptr addrspace(11) @llvm.spv.resource.getpointer({handle} %h, i32 %i\1)\n"
        r"store i32 \2, ptr addrspace(11) %p\1",
        body,
    )
    text = f"""@name = private constant [2 x i8] c"b\\00"
    define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="3,2,2" {{
    %h = call {handle} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)\n{body}\n}}"""
    case = case_of(f"--target spirv {flags}", text)
    assert rows(case) == [[*thread, *block, *(block * BLOCK + thread)] for block, thread in places()]
    with Toolchain(Setup(llc(22))) as tools:
        result = judge(tools, case)
    assert (result.verdict, result.executor) == ("ok", "vulkan")


@pytest.mark.parametrize(
    ("attributes", "flags", "outcome"),
    [
        ('"nvvm.reqntid"="2,2"', "", ((1, 1, 1), (2, 2, 1))),
        ('"nvvm.reqntid"="2,2"', "--block 4", ((1, 1, 1), (2, 2, 1))),
        ('"nvvm.reqntid"="2,2"', "--block 4,1", "requires --block 2,2"),
        ('"nvvm.reqntid"="2,2"', "--block 2,1,2", "requires --block 2,2"),
        ('"nvvm.maxntid"="16"', "--block 4,4", ((1, 1, 1), (4, 4, 1))),
        ('"nvvm.maxntid"="4,4"', "--block 17", "takes 1 to 16"),
        ('"nvvm.cluster_dim"="1,2"', "", ((1, 2, 1), (1, 1, 1))),
        ('"nvvm.cluster_dim"="1,2"', "--grid 2,3", "whole clusters of 1,2"),
        ('"nvvm.cluster_dim"="0,0,0"', "--grid 3", ((3, 1, 1), (1, 1, 1))),
        ('"amdgpu-flat-work-group-size"="8,16"', "", ((1, 1, 1), (8, 1, 1))),
        ('"amdgpu-flat-work-group-size"="8,16"', "--block 2,2", "takes 8 to 16"),
        ('"amdgpu-max-num-workgroups"="4,1,1"', "--grid 2,2", "at most 4"),
        ("!reqd_work_group_size !0", "", ((1, 1, 1), (1, 3, 2))),
        ("", "--block 1,1,65", "at most 64 threads along z"),
    ],
)
def test_launch_bounds(attributes, flags, outcome):
    text = f"define ptx_kernel void @k() {attributes} {{\nret void\n}}\n!0 = !{{i32 1, i32 3, i32 2}}"
    case = subjects_in(f"; WARPSMITH: {flags}\n{text}")[0].case
    if isinstance(outcome, str):
        with pytest.raises(Undefined, match=outcome):
            interpret(case)
    else:
        interpret(case)
        assert (case.launch.grid_shape, case.launch.block_shape) == outcome
        assert subjects_in(case.text())[0].case.launch == case.launch


def test_bounds_as_annotations():
    notes = '!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !"reqntidy", i32 3, !"kernel", i32 1, !"cluster_dim_z", i32 2}'
    module = parse_module(f"define void @k() {{\nret void\n}}\n{notes}")
    assert bounds_of(module, module.functions[0]).launch() == Launch(2, 3, 0, (1, 1, 2), (1, 3, 1), (1, 1, 2))
    assert without_bounds(module.functions[0]).annotations == ('!"kernel", i32 1',)


def test_ptx_that_refuses_the_launch_is_wrong(llc_22):
    case = case_of("--arg zeros:4", 'define ptx_kernel void @k(ptr %out) "nvvm.reqntid"="2,2" {\nret void\n}')
    job = job_for(llc_22, case)
    assert not Emulator().run(job).fault
    assert "refuse" in Emulator().run(replace(job, artifact=Artifact(job.ptx.replace("ntid 2, 2", "ntid 4")))).fault


def test_links(llc_22):
    case = case_of(LINKS, LINKED)
    expectation = interpret(case)
    assert [one and one.hex() for one in expectation.buffers] == [None, "07000000", "??" * 16 + "00", "0c000000"]
    assert judge(llc_22, case).verdict == "ok"
    assert not any(map(len, wrong_bytes(expectation, run_on_host([case])[0])))
    assert case_of("", case.text()).text() == case.text()


@pytest.mark.parametrize(
    ("link", "message"),
    [((0, 12, 1), "takes 8 bytes"), ((2, 4, 1), "overlaps"), ((1, 0, 0), "passed by value"), ((9, 0, 1), "only 4")],
)
def test_a_link_that_cannot_be_is_named(link, message):
    case = case_of(LINKS, LINKED)
    with pytest.raises(Indeterminate, match=message):
        interpret(replace(case, links=(*case.links, type(case.links[0])(*link))))


@pytest.mark.parametrize("triple", ["amdgcn-amd-amdhsa", "amdgcn--"])
@pytest.mark.parametrize("space", ["", " addrspace(1)"])
def test_byref_survives_its_lowering(llc_22, triple, space):
    text = f"""target triple = "{triple}"
    define amdgpu_kernel void @k(i8 %first, ptr addrspace(4) byref(<{{ptr{space}, i32}}>) align 4 %s) {{
    %out = load ptr{space}, ptr addrspace(4) %s, align 4
    %field = getelementptr i8, ptr addrspace(4) %s, i64 8
    %n = load i32, ptr addrspace(4) %field
    store i32 %n, ptr{space} %out\nret void\n}}"""
    result = judge(llc_22, case_of("--block 1 --arg i8:1 --arg i32:0,0,9 --arg zeros:4 --link 1+0=2", text))
    assert (result.verdict, [one and one.hex() for one in result.actual]) == ("ok", [None, None, "09000000"])


@pytest.mark.parametrize("is_annotation", [False, True])
def test_grid_constant(llc_22, is_annotation):
    attribute = "" if is_annotation else '"nvvm.grid_constant"'
    text = f"""define i32 @f(ptr %p) noinline {{\n%v = load i32, ptr %p\nret i32 %v\n}}
    define ptx_kernel void @k(ptr %out, ptr byval([2 x i32]) align 4 {attribute} %s) {{
    %second = getelementptr i32, ptr %s, i64 1
    %v = call i32 @f(ptr %second)
    store i32 %v, ptr %out\nret void\n}}\n"""
    text += '!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !"grid_constant", !1}\n!1 = !{i32 2}' if is_annotation else ""
    flags = "--ptx 7.8 --block 1 --arg zeros:4 --arg i32:1,2"
    result = judge(llc_22, case_of(flags, text))
    assert (result.verdict, result.actual[0].hex(), "cvta.param" in result.ptx) == ("ok", "02000000", True)
    with pytest.raises(Undefined, match="read-only"):
        interpret(case_of(flags, text.replace("ptr %out\n", "ptr %s\n")))


def test_cuda_and_its_script_follow_shapes_and_links(stand_in, llc_22, tmp_path):
    stand_in.configure(gpus=[90])
    environment = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{Path(__file__).parents[2]}"}
    with closing(Cuda(Ptxas(stand_in.ptxas))) as cuda:
        for case in (ptx_registers(), case_of(LINKS, LINKED)):
            job, expectation = job_for(llc_22, case), interpret(case)
            assert cuda.takes(job)
            assert not any(map(len, wrong_bytes(expectation, cuda.run(job).buffers)))
            (tmp_path / "repro.ptx").write_text(job.ptx)
            (tmp_path / "run_gpu.py").write_text(Cuda.script(job, expectation.buffers))
            output = subprocess.check_output([sys.executable, tmp_path / "run_gpu.py"], env=environment, text=True)
            assert output.endswith("right\n")
        assert not cuda.takes(replace(job, launch=Launch(2, cluster_shape=(2, 1, 1))))


def test_an_executor_gets_only_what_it_follows(llc_22):
    class Older(Executor):
        def run_batch(self, jobs):
            return []

    linked = job_for(llc_22, case_of(LINKS, LINKED))
    plain = replace(linked, arguments=())
    jobs = plain, linked, replace(plain, launch=Launch.of((1, 1, 1), (1, 2, 1)))
    assert [(Older().takes(job), Emulator().takes(job)) for job in jobs] == [(True, True), (False, True), (False, True)]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("ds.bpermute(i32 %next, i32 %id)", lambda lane: (lane + 1) % 64),
        ("ds.swizzle(i32 %id, i32 32795)", lambda lane: lane ^ 3),  # 0x801b: each four in reverse.
        ("ds.swizzle(i32 %id, i32 16446)", lambda lane: (lane | 1) ^ 16),  # And 30, or 1, xor 16.
        ("readfirstlane.i32(i32 %next)", lambda lane: 4),
        ("readlane.i32(i32 %id, i32 5)", lambda lane: 5),
    ],
)
def test_amdgpu_lanes_of_a_whole_wave(llc_22, call, expected):
    text = f"""define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
    %id = call i32 @llvm.amdgcn.workitem.id.x()
    %own = shl i32 %id, 2
    %next = add i32 %own, 4
    %v = call i32 @llvm.amdgcn.{call}
    %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
    store i32 %v, ptr addrspace(1) %p\nret void\n}}"""
    flags = "--target amdgpu --block 64 --arg zeros:256"
    assert rows(case_of(flags, text)) == [[expected(lane)] for lane in range(64)]
    assert judge(llc_22, case_of(flags, text)).verdict == "ok"
    if call.startswith("read"):
        split = text.replace(
            "%v =", "%odd = trunc i32 %id to i1\nbr i1 %odd, label %a, label %b\nb:\nret void\na:\n%v ="
        )
        assert "passes may change" in judge(llc_22, case_of(f"{flags} --arch gfx908", split)).signature
        assert judge(llc_22, case_of(flags, split)).verdict == "ok"


OPENCL_TRIPLES = {"spirv64": "spir_kernel", "amdgcn-amd-amdhsa": "amdgpu_kernel", "nvptx64-nvidia-nvcl": "ptx_kernel"}


def opencl(triple, flags, parameters, body, variables=""):
    declared = dict.fromkeys(re.findall(r"call (\w+ @\w+\((?:i32)?)", body))
    text = "".join(f"declare {one}) convergent\n" for one in declared) + f'target triple = "{triple}"\n{variables}\n'
    return case_of(flags, f"{text}define {OPENCL_TRIPLES[triple]} void @k({parameters}) {{\n{body}\n}}")


@pytest.mark.parametrize("triple", OPENCL_TRIPLES)
@pytest.mark.parametrize("spelling", ["_Z{size}{name}j", "__ockl_{name}"])
def test_work_item_functions(llc_22, triple, spelling):
    if triple == "spirv64" and "ockl" in spelling:
        spelling = "_Z{size}{name}i"
    names = ["local_id", "group_id", "global_id", "global_size", "local_size", "num_groups", "global_offset"]
    names = [spelling.format(size=len(name) + 4, name=f"get_{name}") for name in names]
    reads = [f"call i64 @{name}(i32 {axis})" for name in names for axis in range(3)]
    reads += [f"call i64 @{names[at]}(i32 3)" for at in (2, 3)]
    reads += ["call i64 @_Z20get_global_linear_idv()", "call i64 @_Z19get_local_linear_idv()"]
    body, flags = storing(reads, "i64", "ptr addrspace(1)")
    case, expected = opencl(triple, flags, "ptr addrspace(1) %out", body), []
    for block, thread in places():
        whole = block * BLOCK + thread
        linear = whole @ (1, 12, 72), thread @ (1, 3, 6)
        expected.append([*thread, *block, *whole, 12, 6, 4, *BLOCK, *GRID, 0, 0, 0, 0, 1, *linear])
    assert rows(case, 8) == expected
    assert judge(llc_22, case).verdict == "ok"


def test_spirv_built_in_variables():
    names = "LocalInvocationId", "WorkgroupId", "GlobalSize"
    variables = "\n".join(f"@__spirv_BuiltIn{name} = external addrspace(1) constant <3 x i64>" for name in names)
    loads = "".join(f"%{name} = load <3 x i64>, ptr addrspace(1) @__spirv_BuiltIn{name}\n" for name in names)
    reads = [f"extractelement <3 x i64> %{name}, i32 {axis}" for name in names for axis in range(3)]
    reads += ["call i64 @_Z28__spirv_BuiltInNumWorkgroupsi(i32 1)", "call i64 @_Z21__spirv_WorkgroupId_zv()"]
    body, flags = storing(reads, "i64", "ptr addrspace(1)")
    case = opencl("spirv64", flags, "ptr addrspace(1) %out", loads + body, variables)
    assert rows(case, 8) == [[*thread, *block, 12, 6, 4, 3, block[2]] for block, thread in places()]


@pytest.mark.parametrize("triple", OPENCL_TRIPLES)
def test_a_barrier_orders_local_memory_that_the_host_passes(llc_22, triple):
    body = """%own = call i64 @_Z12get_local_idj(i32 0)
    %id = call i64 @_Z13get_global_idj(i32 0)
    %mine = getelementptr i64, ptr addrspace(3) %s, i64 %own
    store i64 %id, ptr addrspace(3) %mine
    call void @_Z7barrierj(i32 1)
    %other = xor i64 %own, 1
    %theirs = getelementptr i64, ptr addrspace(3) %s, i64 %other
    %v = load i64, ptr addrspace(3) %theirs
    %p = getelementptr i64, ptr addrspace(1) %out, i64 %id
    store i64 %v, ptr addrspace(1) %p\nret void"""
    given = triple, "--grid 2 --block 2 --arg zeros:32 --arg zeros:16", "ptr addrspace(1) %out, ptr addrspace(3) %s"
    result = judge(llc_22, opencl(*given, body))
    assert (result.verdict, result.actual[0].data.tobytes()) == ("ok", struct.pack("<4Q", 1, 0, 3, 2))
    with pytest.raises(Undefined, match="race"):
        interpret(opencl(*given, body.replace("_Z7barrierj", "_Z9mem_fencej")))
