"""On a machine with two kinds of GPU, a failure of one kind is followed up on that kind."""

import pytest

from fuzz.campaign.plan import Plan, Request
from fuzz.triage.investigation import Investigator
from fuzz.triage.minimize import minimize
from fuzz.triage.problem import Problem
from oracles.judge import judge_all
from oracles.reference import interpret
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.flags import Flags
from warpsmith.source import subjects_in

GPUS = [80, 90]
QUIRK = [["shr.s32", "shr.u32"]]
NEEDS_OPTIMIZING = "wrong bytes on the GPU only, and right at ptxas -O0"
KERNEL = """; WARPSMITH: --arch sm_80 --arg zeros:4 --arg hex:000000f0
define ptx_kernel void @k(ptr %out, i32 %x) {
  %y = add i32 %x, NUMBER
  %r = ashr i32 %y, 3
  store i32 %r, ptr %out
  ret void
}"""


def case(number):
    return with_any_arguments(subjects_in(KERNEL.replace("NUMBER", str(number)))[0], 22)


def batch_on(tools, stand_in, device):
    """The results of the first batch that goes to this GPU, and the GPU of each launch that it led to."""
    for number in range(1, 40):
        earlier = len(stand_in.events("launch"))
        results = judge_all(tools, [(case(number), interpret(case(number)))] * 2)
        devices = [event["device"] for event in stand_in.events("launch")[earlier:]]
        if devices[0] == device:
            return case(number), results, devices
    raise AssertionError(f"no batch goes to GPU {device}")


@pytest.mark.parametrize("device", [0, 1])
def test_reruns_and_minimizing_stay_on_the_kind_that_failed(stand_in, device):
    stand_in.configure(gpus=GPUS, optimizing_quirks=QUIRK, quirky_sm=GPUS[device])
    with Toolchain(Setup(ptxas=stand_in.ptxas, executor="cuda")) as tools:
        assert [result.verdict for result in batch_on(tools, stand_in, 1 - device)[1]] == ["ok"] * 2
        failing, results, devices = batch_on(tools, stand_in, device)
        assert [result.signature for result in results] == [NEEDS_OPTIMIZING] * 2
        assert devices == [device] * 6  # Each case in the batch, alone, and at -O0.
        problem = Problem(tools, failing, results[0])
        minimize(problem)
    assert problem.case.size < failing.size
    assert (problem.result.signature, problem.result.device) == (NEEDS_OPTIMIZING, f"Stand-in GPU (sm_{GPUS[device]})")


def test_a_campaign_s_finding_is_confirmed_on_the_kind_that_failed(stand_in):
    """The quirk is on the newer GPU, where a job that has lost its kind would not go."""
    stand_in.configure(gpus=GPUS, optimizing_quirks=QUIRK, quirky_sm=90)
    request = Request(Setup(ptxas=stand_in.ptxas, executor="cuda"), Flags(), use_shipped=False)
    triage = Plan.make(request, 1).triage()
    investigator = Investigator(triage)
    with triage.tools as tools:
        failing, results, _ = batch_on(tools, stand_in, 1)
        report = investigator.investigate(triage.failure(failing, results[0]))
    assert not report.is_unconfirmed
    assert report.discovery.summary == f"{NEEDS_OPTIMIZING}: ashr"
    assert "when ptxas does not optimize" in report.discovery.files["issue.md"]


def test_a_saved_file_is_always_checked_on_the_same_gpu(stand_in, warpsmith, tmp_path):
    stand_in.configure(gpus=GPUS[::-1], optimizing_quirks=QUIRK, quirky_sm=80)
    for number in range(4):
        (tmp_path / f"{number}.ll").write_text(KERNEL.replace("NUMBER", str(number)))
    lines = warpsmith("check", "0.ll", "1.ll", "2.ll", "3.ll", "--ptxas", stand_in.ptxas, "--json").lines
    assert [line["signature"] for line in lines] == [NEEDS_OPTIMIZING] * 4
    assert {event["device"] for event in stand_in.events("launch")} == {1}
