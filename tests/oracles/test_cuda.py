"""What only the CUDA executor does, on the stand-in."""

import fcntl
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from fuzz.triage.known import SHIPPED
from oracles.artifact import Artifact
from oracles.buffers import Buffer
from oracles.cuda.executor import Cuda
from oracles.executor import Argument, Job
from oracles.gpus import pool
from oracles.gpus.pool import CONTEXTS_PER_GPU
from oracles.judge import judge_all
from oracles.reference import interpret
from oracles.setup import Unavailable
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.ptxas import Ptxas
from warpsmith.case import Launch
from warpsmith.errors import UserError
from warpsmith.source import subjects_in


def job(arch="sm_80", body="", size=4, version="8.6"):
    ptx = f""".version {version}\n.target {arch}\n.address_size 64
    .visible .entry k(.param .u64 out, .param .u16 unused) {{ .reg .b64 %a, %b; ld.param.u64 %a, [out]; {body} st.u32 [%a], 7; ret; }}"""
    return Job(Artifact(ptx), "k", Launch(), (Argument(bytes(size), True), Argument(b"\1", False)), steps=100)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def opened(stand_in, **options):
    stand_in.configure(**options)
    return closing(Cuda(Ptxas(stand_in.ptxas)))


@pytest.mark.parametrize(
    ("options", "missing"),
    [({"driver": 0}, "no NVIDIA driver"), ({"gpus": []}, "no GPU"), ({"compute_mode": 2}, "no GPU")],
)
def test_says_what_is_missing(stand_in, options, missing):
    with pytest.raises(Unavailable, match=missing):
        opened(stand_in, **options)


def test_a_single_job_goes_to_the_oldest_gpu_that_can_run_it(stand_in):
    with opened(stand_in, gpus=[90, 75]) as cuda:
        runs = [cuda.run(job(arch, f"mov.u64 %b, {number};")) for arch in ("sm_75", "sm_90") for number in range(4)]
        assert ({run.executor for run in runs}, cuda.accepts(job("sm_100"))) == ({"cuda"}, False)
    assert [event["device"] for event in stand_in.events("launch")] == [1] * 4 + [0] * 4
    assert [run.device for run in runs] == ["Stand-in GPU (sm_75)"] * 4 + ["Stand-in GPU (sm_90)"] * 4


def test_batches_are_spread_over_the_gpus_that_can_run_them(stand_in):
    batches = [[job("sm_75", f"mov.u64 %b, {number};"), job("sm_90")] * 2 for number in range(12)]
    with opened(stand_in, gpus=[75, 90]) as cuda:
        runs = [cuda.run_batch(batch) for batch in batches]
        assert [run.device for run in cuda.run_batch(batches[0])] == [run.device for run in runs[0]]
    assert {batch[0].device for batch in runs} == {gpu.kind for gpu in cuda.gpus}
    assert {batch[1].device for batch in runs} == {"Stand-in GPU (sm_90)"}
    assert all(run.is_shared for batch in runs for run in batch)


def test_a_job_that_asks_for_a_kind_of_gpu_gets_no_other(stand_in):
    with opened(stand_in, gpus=[75, 90]) as cuda:
        old, new = (gpu.kind for gpu in cuda.gpus)
        assert cuda.run(replace(job("sm_75"), device=new)).device == new
        assert not cuda.accepts(replace(job("sm_80"), device=old))
        assert cuda.accepts(replace(job("sm_80"), device="A GPU of another machine"))


@pytest.mark.parametrize(("driver", "newest", "cubin"), [(13010, (9, 1), True), (12080, (8, 7), False)])
def test_a_driver_older_than_ptxas_compiles_the_ptx_itself(stand_in, driver, newest, cubin):
    with opened(stand_in, driver=driver) as cuda:
        assert cuda.newest_version == newest
        assert cuda.run(job()).buffers[0].hex() == "07000000"
    assert [event["cubin"] for event in stand_in.events("load")] == [cubin]


@pytest.mark.parametrize(
    ("driver", "newest", "too_new"),
    [(12000, "8.0", "8.1"), (12050, "8.5", "8.6"), (12060, "8.5", "8.6"), (12070, "8.6", "8.7"), (12090, "8.8", "9.0")],
)
def test_a_driver_gets_only_the_ptx_that_it_reads(stand_in, driver, newest, too_new):
    with opened(stand_in, driver=driver) as cuda:
        assert ".".join(map(str, cuda.newest_version)) == newest
        assert cuda.run(job(version=newest)).buffers[0].hex() == "07000000"
        assert not cuda.accepts(job(version=too_new))


def test_a_gpu_that_ptxas_lacks_gets_the_ptx(stand_in):
    with opened(stand_in, gpus=[70, 90]) as cuda:
        assert cuda.run(job("sm_70")).buffers[0].hex() == "07000000"
        assert "no ptxas" in cuda.run(replace(job("sm_70"), ptxas_level=0)).obstacle
        assert cuda.run(replace(job("sm_90"), ptxas_level=0)).buffers[0].hex() == "07000000"
        assert "off for sm_70" in cuda.description
    assert [event["cubin"] for event in stand_in.events("load")] == [False, True]


@pytest.mark.parametrize(
    ("options", "release", "newest"),
    [({"driver": 12040}, "12.9", (8, 4)), ({"driver": 12080}, "12.4", (8, 4)), ({"gpus": [70]}, "12.9", (8, 8))],
)
@pytest.mark.parametrize("folder", ["nvidia/cuda_nvcc/bin", "bin"], ids=["wheel", "toolkit"])
def test_a_cuda_12_ptxas_is_found_where_it_is_needed(stand_in, tmp_path, monkeypatch, folder, options, release, newest):
    (tmp_path / folder).mkdir(parents=True)
    stand_in.ptxas_12(f"{folder}/ptxas", release)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    stand_in.configure(**options)
    with closing(Cuda.open(Setup())) as cuda:
        assert (cuda.assembler, cuda.newest_version) == ("ptxas", newest)
        assert cuda.description.endswith(f"with ptxas {release}.1")
        runs = cuda.run_batch([job("sm_70", version="8.0")] * 2)
    assert [(run.is_shared, run.buffers[0].hex()) for run in runs] == [(True, "07000000")] * 2
    assert [event["ptxas"] for event in stand_in.events("load")] == [release]


def test_workers_share_a_bounded_number_of_contexts(stand_in):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(5) as workers:
        executors = [Cuda(Ptxas(stand_in.ptxas), Path(folder)) for _ in range(5)]
        runs = list(workers.map(lambda cuda: [cuda.run(job()) for _ in range(3)], executors))
    assert {run.buffers[0].hex() for batch in runs for run in batch} == {"07000000"}
    assert 1 <= len(stand_in.events("context")) <= CONTEXTS_PER_GPU


def test_workers_take_turns_on_a_gpu_in_exclusive_process_mode(stand_in):
    stand_in.configure(compute_mode=3)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(3) as workers:
        executors = [Cuda(Ptxas(stand_in.ptxas), Path(folder)) for _ in range(3)]
        runs = list(workers.map(lambda cuda: [cuda.run(job()) for _ in range(3)], executors))
    assert {run.buffers[0].hex() for batch in runs for run in batch} == {"07000000"}
    assert (len(stand_in.events("context")), stand_in.events("refusal")) == (1, [])


def test_an_exclusive_gpu_is_waited_for_but_not_for_ever(stand_in, monkeypatch):
    with opened(stand_in, compute_mode=3) as cuda, ThreadPoolExecutor(1) as worker:
        with open(f"{stand_in.log}.gpu0", "w") as claim:
            fcntl.flock(claim, fcntl.LOCK_EX)
            with monkeypatch.context() as impatient:
                impatient.setattr(pool, "_RELEASE_SECONDS", 0)
                with pytest.raises(UserError, match="error 46; it is in exclusive-process mode"):
                    cuda.run(job())
            run = worker.submit(cuda.run, job())
            until(lambda: len(stand_in.events("refusal")) > 1)
        assert run.result().buffers[0].hex() == "07000000"


@pytest.mark.parametrize("count", [1, 3])
def test_a_worker_loses_nothing_when_the_owner_of_its_server_closes(stand_in, tmp_path, count):
    gate = tmp_path / "gate"
    gate.touch()
    stand_in.configure(gate=str(gate))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as worker:
        owner, other = (Cuda(Ptxas(stand_in.ptxas), Path(folder), seconds=60) for _ in range(2))
        with closing(other):
            owner.run(job())
            gate.unlink()
            running = worker.submit(other.run_batch, [job()] * count)
            until(lambda: len(stand_in.events("launch")) == 2)
            owner.close()
            gate.touch()
            runs = running.result()
    assert [(run.fault, run.obstacle, run.is_shared) for run in runs] == [("", "", count > 1)] * count
    assert {run.buffers[0].hex() for run in runs} == {"07000000"}
    assert len(stand_in.events("context")) == 2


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


def test_a_report_s_script_passes_values_and_reserves_the_same_stack(stand_in, tmp_path):
    calling = job(body=".local .b8 frame[64]; alloca.u64 %b, 64;")
    with opened(stand_in) as cuda:
        cuda.run(calling)
    (tmp_path / "repro.ptx").write_text(calling.ptx)
    (tmp_path / "run_gpu.py").write_text(Cuda.script(calling, (Buffer.known(b"\7\0\0\0"), None)))
    environment = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{Path(__file__).parents[2]}"}
    output = subprocess.check_output([sys.executable, tmp_path / "run_gpu.py"], env=environment, text=True)
    assert output.endswith("right\n")
    assert [event["stack"] for event in stand_in.events("launch")] == [calling.stack + 64] * 2


def test_without_a_ptxas_for_the_driver_no_run_at_o0_is_claimed(stand_in, warpsmith, tmp_path):
    stand_in.configure(driver=12080, quirks=[["shr.s32", "shr.u32"]])
    kernel = "define ptx_kernel void @k(ptr %out, i32 %x) {\n%r = ashr i32 %x, 3\nstore i32 %r, ptr %out\nret void\n}"
    (tmp_path / "k.ll").write_text(kernel)
    check = ["check", "k.ll", "--arg", "zeros:4", "--arg", "hex:000000f0", "--json", "--ptxas"]
    signatures = [warpsmith(*check, ptxas).lines[0]["signature"] for ptxas in (stand_in.ptxas, stand_in.ptxas_12())]
    assert signatures == ["wrong bytes on the GPU only", "wrong bytes on the GPU only, even at ptxas -O0"]
    with closing(Cuda(Ptxas(stand_in.ptxas))) as cuda:
        assert cuda.assembler == ""
        assert "batches and reruns at ptxas -O0 are off" in cuda.description
        assert "nvidia-cuda-nvcc-cu12" in cuda.description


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


def test_output_that_reads_junk_is_charged_to_llvm_even_if_the_emulator_is_lucky(stand_in, warpsmith, tmp_path):
    stand_in.configure(quirks=[["k_param_0+1", "k_param_0"]])
    (tmp_path / "k.ll").write_text(
        "define ptx_kernel void @k(<2 x i1> %v, ptr %out) {\nstore <2 x i1> %v, ptr %out\nret void\n}"
    )
    check = ["check", "k.ll", "--arg", "hex:02", "--arg", "zeros:1", "--ptxas", stand_in.ptxas, "--json"]
    assert warpsmith(*check, "--executor", "emulator").lines[0]["verdict"] == "ok"
    assert warpsmith(*check).lines[0]["signature"] == "wrong bytes"


def test_a_kernel_for_a_debugger_is_not_optimized_and_spoils_no_batch(stand_in):
    debugged = job("sm_80, debug")
    debugged = replace(debugged, artifact=Artifact(debugged.ptx + "\n.section .debug_info { .b8 0 }"))
    with opened(stand_in) as cuda:
        runs = cuda.run_batch([job(), debugged, job()])
    assert [(run.buffers[0].data[0], run.is_shared) for run in runs] == [(7, True), (7, False), (7, True)]
    assert [event["unoptimized"] for event in stand_in.events("load")] == [False, True]


def test_what_only_the_optimizing_assembler_rejects_is_minimized(stand_in, script, warpsmith, tmp_path):
    refusal = """[[ $* != *-O3* ]] || ! grep -qs xor "${@: -3:1}" || { echo "ptxas fatal   : Internal error" >&2; exit 255; }"""
    picky = script("picky", f'{refusal}\nexec {stand_in.ptxas} "$@"')
    body = "%a = mul i32 %x, %x\n%b = xor i32 %a, %y\n%c = add i32 %b, %x\n%d = shl i32 %c, 3\nstore i32 %d, ptr %out"
    (tmp_path / "k.ll").write_text(f"define ptx_kernel void @k(ptr %out, i32 %x, i32 %y) {{\n{body}\nret void\n}}")
    warpsmith("minimize", "k.ll", "-o", "small.ll", "--ptxas", picky)
    assert re.findall(r"(?m)^  %\S+ = (\w+)", (tmp_path / "small.ll").read_text()) == ["xor"]
    signature = warpsmith("check", "small.ll", "--ptxas", picky, "--json").lines[0]["signature"]
    assert signature == "ptxas: Internal error on the GPU only, and right at ptxas -O0"


def test_a_warp_that_would_wait_for_ever_is_not_sent_to_the_gpu(stand_in, warpsmith):
    (line,) = warpsmith(
        "check", SHIPPED.with_name("mma-is-not-convergent.ll"), "--ptxas", stand_in.ptxas, "--json"
    ).lines
    assert (line["signature"], "gpu" in line["oracles"]) == ("mma is moved under a divergent branch", False)


def test_no_worker_waits_behind_a_context_that_is_held(stand_in, tmp_path):
    with closing(Cuda(Ptxas(stand_in.ptxas), tmp_path)) as cuda, ThreadPoolExecutor(8) as threads:
        assert cuda.run(job()).buffers
        with (tmp_path / "cuda0-1.lock").open("w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            runs = [threads.submit(cuda.run, job()) for _ in range(32)]
            assert all(run.result(timeout=60).buffers for run in runs)
