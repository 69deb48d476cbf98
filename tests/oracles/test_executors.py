"""One suite for the emulator, for the CUDA executor on the stand-in, and for it on a real GPU."""

import struct
from contextlib import closing

import pytest

from oracles.artifact import Artifact
from oracles.cuda.executor import Cuda
from oracles.executor import Argument, Job
from oracles.ptx.emulator import Emulator
from oracles.setup import Unavailable
from warpsmith.backends.ptxas import Ptxas
from warpsmith.case import Launch


@pytest.fixture(params=["emulator", "stand-in", "cuda"])
def executor(request, tools):
    if request.param == "emulator":
        made = Emulator()
    else:
        ptxas = Ptxas(request.getfixturevalue("stand_in").ptxas) if request.param == "stand-in" else tools.ptxas
        try:
            made = Cuda(ptxas, seconds=2)
        except Unavailable as missing:
            assert request.param == "cuda"
            pytest.skip(f"no GPU: {missing}")
    with closing(made):
        yield made


def job(body, size=16, parameters="", values=(), launch=None, before="", **options):
    ptx = f""".version 7.5
    .target sm_75
    .address_size 64
    {before}
    .visible .entry k(.param .u64 out{parameters}) {{
        .reg .b64 %out, %rd<8>; .reg .b32 %r<8>; .reg .pred %p;
        ld.param.u64 %out, [out];
        {body}
        ret;
    }}"""
    arguments = (Argument(bytes(size), True), *(Argument(value, False) for value in values))
    return Job(Artifact(ptx), "k", launch or Launch(), arguments, **{"steps": 10_000} | options)


def words(run):
    assert run.buffers, run
    return list(run.buffers[0].data.view("<u4"))


SEVEN = job("st.u32 [%out], 7;", size=4)


def test_threads_blocks_and_shared_memory(executor):
    body = """mov.u32 %r0, %tid.x; mov.u32 %r1, %ctaid.x; mad.lo.u32 %r2, %r1, 4, %r0;
        mov.u64 %rd0, cells; mad.wide.u32 %rd1, %r0, 4, %rd0; st.shared.u32 [%rd1], %r2; bar.sync 0;
        xor.b32 %r3, %r0, 3; mad.wide.u32 %rd1, %r3, 4, %rd0; ld.shared.u32 %r4, [%rd1];
        mad.wide.u32 %rd2, %r2, 4, %out; st.u32 [%rd2], %r4;"""
    run = executor.run(job(body, 32, launch=Launch(2, 4, shared=16), before=".extern .shared .align 4 .b8 cells[];"))
    assert words(run) == [3, 2, 1, 0, 7, 6, 5, 4]
    assert run.executor == executor.name


def test_values_keep_every_bit(executor):
    body = """ld.param.u8 %r0, [small]; ld.param.b32 %r1, [record+4]; ld.param.b32 %r2, [real];
        st.v4.u32 [%out], {%r0, %r1, %r2, %r0};"""
    values = (b"\x81", struct.pack("<3I", 1, 2, 3), struct.pack("<I", 0x7FA01234))
    run = executor.run(
        job(body, parameters=", .param .u8 small, .param .align 4 .b8 record[12], .param .f32 real", values=values)
    )
    assert words(run) == [0x81, 2, 0x7FA01234, 0x81]
    assert run.buffers[1:] == (None, None, None)


def test_a_large_value_goes_whole(executor):
    body = "ld.param.b32 %r0, [record]; ld.param.b32 %r1, [record+252]; st.v2.u32 [%out], {%r0, %r1};"
    run = executor.run(job(body, 8, ", .param .align 4 .b8 record[256]", [struct.pack("<64I", *range(1, 65))]))
    assert words(run) == [1, 64]


def test_variables_start_afresh_in_each_launch(executor):
    counting = job("atom.global.add.u32 %r0, [count], 1; st.u32 [%out], %r0;", 4, before=".global .u32 count = 5;")
    assert [words(executor.run(counting)) for _ in range(2)] == [[5], [5]]


def test_dynamic_alloca_beyond_the_default_stack(executor):
    body = """ld.u32 %r0, [%out]; cvt.u64.u32 %rd0, %r0; add.u64 %rd0, %rd0, 4096; alloca.u64 %rd1, %rd0, 16;
        st.local.u32 [%rd1], 3; st.local.u32 [%rd1+4092], 4; ld.local.u32 %r1, [%rd1]; ld.local.u32 %r2, [%rd1+4092];
        st.v2.u32 [%out], {%r1, %r2};"""
    assert words(executor.run(job(body, 8, stack=8192))) == [3, 4]


def test_a_small_overrun_is_caught(executor):
    assert executor.run(job("st.u8 [%out+16], 1;")).fault.startswith("store out of bounds")


@pytest.mark.parametrize("body", ["mov.u64 %rd0, 64; st.global.u32 [%rd0], 1;", "st.u32 [%out+1], 1;"])
def test_a_fault_spoils_nothing_after_it(executor, body):
    assert executor.run(job(body)).fault
    assert words(executor.run(SEVEN)) == [7]


def test_a_hung_kernel_is_stopped(executor):
    spinning = job("again: ld.volatile.u32 %r0, [%out]; setp.eq.u32 %p, %r0, 0; @%p bra again;")
    assert executor.run(spinning).fault == "never ends"
    assert words(executor.run(SEVEN)) == [7]
