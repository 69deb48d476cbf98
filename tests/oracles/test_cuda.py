"""What only the CUDA executor does, on the stand-in."""

import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from oracles.artifact import Artifact
from oracles.cuda.executor import Cuda
from oracles.cuda.pool import CONTEXTS_PER_GPU
from oracles.executor import Argument, Job
from oracles.judge import judge_all
from oracles.reference import interpret
from oracles.setup import Unavailable
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.ptxas import Ptxas
from warpsmith.case import Launch
from warpsmith.source import subjects_in


def job(arch="sm_80", body="", size=4):
    ptx = f""".version 8.6\n.target {arch}\n.address_size 64
    .visible .entry k(.param .u64 out, .param .u16 unused) {{ .reg .b64 %a, %b; ld.param.u64 %a, [out]; {body} st.u32 [%a], 7; ret; }}"""
    return Job(Artifact(ptx), "k", Launch(), (Argument(bytes(size), True), Argument(b"\1", False)), steps=100)


def opened(stand_in, **options):
    stand_in.configure(**options)
    return closing(Cuda(Ptxas(stand_in.ptxas)))


@pytest.mark.parametrize(("options", "missing"), [({"driver": 0}, "no NVIDIA driver"), ({"gpus": []}, "no GPU")])
def test_says_what_is_missing(stand_in, options, missing):
    with pytest.raises(Unavailable, match=missing):
        opened(stand_in, **options)


def test_each_job_goes_to_a_gpu_that_can_run_it(stand_in):
    with opened(stand_in, gpus=[75, 90]) as cuda:
        ran_on = [cuda.run(job(arch)).executor for arch in ("sm_75", "sm_75", "sm_90", "sm_90")]
        assert (ran_on, cuda.accepts(job("sm_100"))) == (["cuda"] * 4, False)
    devices = [event["device"] for event in stand_in.events("launch")]
    assert (sorted(devices[:2]), devices[2:]) == ([0, 1], [1, 1])


@pytest.mark.parametrize(("driver", "newest", "cubin"), [(13010, (9, 1), True), (12080, (8, 7), False)])
def test_a_driver_older_than_ptxas_compiles_the_ptx_itself(stand_in, driver, newest, cubin):
    with opened(stand_in, driver=driver) as cuda:
        assert cuda.newest_version == newest
        assert cuda.run(job()).buffers[0].hex() == "07000000"
    assert [event["cubin"] for event in stand_in.events("load")] == [cubin]


def test_workers_share_a_bounded_number_of_contexts(stand_in):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(5) as workers:
        executors = [Cuda(Ptxas(stand_in.ptxas), Path(folder)) for _ in range(5)]
        runs = list(workers.map(lambda cuda: [cuda.run(job()) for _ in range(3)], executors))
    assert {run.buffers[0].hex() for batch in runs for run in batch} == {"07000000"}
    assert 1 <= len(stand_in.events("context")) <= CONTEXTS_PER_GPU


def test_a_context_is_kept_until_it_is_ruined_or_killed(stand_in):
    with opened(stand_in) as cuda:
        cuda.run(job())
        cuda.run(job(size=1 << 20))
        assert len(stand_in.events("context")) == 1
        assert "716" in cuda.run(job(body="st.u32 [%a+1], 0;")).fault
        cuda.run(job())
        os.kill(stand_in.events("context")[1]["pid"], signal.SIGKILL)
        assert cuda.run(job()).buffers[0].hex() == "07000000"
    assert len(stand_in.events("context")) == 3


def test_a_batch_shares_one_module_and_goes_on_after_a_fault(stand_in):
    jobs = [job(), job(body="st.u32 [%a+1], 0;"), job("sm_90a"), job(size=8), job(size=5)]
    with opened(stand_in) as cuda:
        runs = cuda.run_batch([replace(one, artifact=Artifact(one.ptx.replace("\n    ", "\n"))) for one in jobs])
    answers = {at: run.fault or run.buffers[0].hex() for at, run in enumerate(runs) if run.is_shared}
    assert runs[2].buffers[0].hex() == "07000000"
    assert answers == {0: "07000000", 1: "misaligned address (CUDA error 716)", 3: "0700000000000000", 4: "0700000000"}
    assert [len(stand_in.events(kind)) for kind in ("launch", "load", "context")] == [5, 3, 2]


@pytest.mark.parametrize(("quirk", "verdict"), [("quirks", "wrong-code"), ("linking_quirks", "inconclusive")])
def test_only_a_run_alone_makes_a_finding(stand_in, quirk, verdict):
    stand_in.configure(**{quirk: [["shr.s32", "shr.u32"]]})
    text = "; WARPSMITH: --arg zeros:4 --arg hex:000000f0\ndefine ptx_kernel void @k(ptr %out, i32 %x) {\n%r = OP i32 %x, 3\nstore i32 %r, ptr %out\nret void\n}"
    cases = [with_any_arguments(subjects_in(text.replace("OP", op))[0], 22) for op in ("lshr", "ashr")]
    with Toolchain(Setup(ptxas=stand_in.ptxas, executor="cuda")) as tools:
        results = judge_all(tools, [(case, interpret(case)) for case in cases])
    assert [result.verdict for result in results] == ["ok", verdict]


def test_the_emulator_takes_what_is_too_new_for_the_gpu(stand_in):
    text = "; WARPSMITH: --arch ARCH --arg zeros:4\ndefine ptx_kernel void @k(ptr %out) {\nstore i32 7, ptr %out\nret void\n}"
    cases = [with_any_arguments(subjects_in(text.replace("ARCH", arch))[0], 22) for arch in ("sm_90", "sm_100")]
    with Toolchain(Setup(ptxas=stand_in.ptxas, executor="cuda")) as tools:
        results = judge_all(tools, [(case, interpret(case)) for case in cases])
    assert [(result.verdict, result.executor) for result in results] == [("ok", "cuda"), ("ok", "emulator")]


def test_a_gpu_that_is_out_of_memory_is_no_finding(stand_in):
    with opened(stand_in, most_stack=2048) as cuda:
        run = cuda.run(job(body="alloca.u64 %b, 64;"))
    assert (run.fault, run.obstacle) == ("", "CUDA cannot run it: CUDA error 2")


def test_a_campaign_runs_on_cuda_by_default(stand_in, warpsmith):
    ended = warpsmith(
        "run", "--count", 32, "--jobs", 2, "--seed", 1, "--arch", "sm_80", "--ptxas", stand_in.ptxas, "--json"
    )
    (report,) = ended.lines
    assert report["executor"].startswith("cuda on Stand-in GPU")
    assert report["executed_by"]["cuda"] >= 28
    assert len(stand_in.events("launch")) >= 28
    assert len(stand_in.events("launch")) - len(stand_in.events("load")) >= 24


def test_a_mismatch_that_the_emulator_does_not_share_is_not_charged_to_llvm(stand_in, warpsmith, tmp_path):
    stand_in.configure(quirks=[["shr.s32", "shr.u32"]])
    kernel = "define ptx_kernel void @k(ptr %out, i32 %x) {\n%r = ashr i32 %x, 3\nstore i32 %r, ptr %out\nret void\n}"
    (tmp_path / "k.ll").write_text(kernel)
    (line,) = warpsmith(
        "check", "k.ll", "--arg", "zeros:4", "--arg", "hex:000000f0", "--ptxas", stand_in.ptxas, "--json"
    ).lines
    assert (line["verdict"], line["signature"]) == ("wrong-code", "wrong bytes on the GPU only, even at ptxas -O0")
