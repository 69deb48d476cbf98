"""The supervisor: limits on time, memory and output, and no child that outlives its parent."""

import signal
import subprocess
import sys
import time
import tracemalloc
from contextlib import closing, suppress

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracles.building import compile_case
from oracles.toolchain import Setup, Toolchain
from warpsmith import limits
from warpsmith.backends import diagnostics
from warpsmith.backends.process import Child, Exit, Limit, NoAnswer, Server, run_tool
from warpsmith.source import subjects_in

FINE = subjects_in("define ptx_kernel void @k(ptr %out) {\nstore i32 1, ptr %out\nret void\n}")[0].case
SERVER = """
import os, sys, time
from multiprocessing.connection import Connection
connection = Connection(int(sys.argv[1]))
while True:
    connection.send(eval(connection.recv()))
"""


def wait_until_dead(pid):
    """The limit only keeps a broken test from hanging."""
    with suppress(psutil.NoSuchProcess):
        for _ in range(3000):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        psutil.Process(pid).kill()
        pytest.fail("it is still alive")


@settings(max_examples=15)
@given(st.binary(max_size=50), st.sampled_from([1, 3000, 20_000]))
def test_bytes_pass_through_whole(piece, count):
    assert run_tool(["cat"], piece * count, as_hex=True) == Exit(0, (piece * count).hex())


def test_a_tool_need_not_read_its_input():
    assert run_tool(["sh", "-c", "echo out; echo err >&2; exit 3"], bytes(1 << 20)) == Exit(3, "out\n", "err\n")


@pytest.mark.parametrize("stream", [1, 2])
def test_a_flood_is_cut_off(stream):
    tracemalloc.start()
    ended = run_tool(["sh", "-c", f"cat /dev/zero >&{stream}"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (ended, peak < 2 * limits.TOOL_OUTPUT_BYTES) == (Exit(None, limit=Limit.OUTPUT), True)


def test_the_memory_of_a_wrapper_s_children_counts():
    hog = f"{sys.executable} -c 'import time; held = b\"x\" * (100 << 20); time.sleep(60)'; true"
    with closing(Child(["sh", "-c", hog], memory=50 << 20)) as child:
        assert child.wait(60) is Limit.MEMORY


def test_a_tool_that_has_ended_is_not_waited_for_because_of_what_it_left_behind():
    ended = run_tool(["sh", "-c", "sleep 600 & echo $!"], seconds=60)
    assert ended.status == 0
    wait_until_dead(int(ended.output))


@pytest.mark.parametrize("is_at_once", [False, True])
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_children_and_theirs_die_with_the_parent(ending, is_at_once, tmp_path):
    tool = f"sleep 600 & echo $$ $! > {tmp_path}/draft; mv {tmp_path}/draft {tmp_path}/pids; wait"
    program = f"from warpsmith.backends.process import run_tool; run_tool(['sh', '-c', {tool!r}], seconds=600)"
    if is_at_once:  # It ends before it can tell the reaper of the child.
        program = (
            f"import time, warpsmith.backends.process as p; p._reaper.watch = lambda _: time.sleep(600); {program}"
        )
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        while not (tmp_path / "pids").exists():
            assert parent.poll() is None
            time.sleep(0.01)
        parent.send_signal(ending)
    for pid in (tmp_path / "pids").read_text().split():
        wait_until_dead(int(pid))


def test_the_end_of_a_fork_kills_only_its_own_children():
    program = """
import os
from warpsmith.backends.process import Child
kept = Child(["sleep", "600"])
if not os.fork():
    print(Child(["sleep", "600"]).pid, flush=True)
    os._exit(0)
input()
print(kept.is_running)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        wait_until_dead(int(parent.stdout.readline()))
        assert parent.communicate(b"\n")[0] == b"True\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "evaluator.py").write_text(SERVER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with closing(Server("evaluator")) as started:
        yield started


def test_what_a_server_prints_comes_with_its_answer(server):
    for size in (5, 300_000, 0):
        assert server.ask(f"sys.stderr.write('x' * {size}), sys.stderr.flush()", 60) == (size, None)
        assert server.take(0) == Exit(0, "", "x" * size)


@pytest.mark.parametrize(
    ("question", "ended"),
    [
        ("os.write(2, b'last words') and os._exit(7)", Exit(7, "", "last words")),
        ("time.sleep(600)", Exit(None, limit=Limit.TIME)),
        ("[os.write(2, b'stuck'), time.sleep(600)]", Exit(None, errors="stuck", limit=Limit.TIME)),
        ("[os.write(2, bytes(1 << 20)) for _ in range(999)]", Exit(None, limit=Limit.OUTPUT)),
    ],
)
def test_a_server_that_does_not_answer_is_stopped(server, question, ended):
    with pytest.raises(NoAnswer) as silence:
        server.ask(question, 600, idle_seconds=3)
    assert (silence.value.ended, server.is_running) == (ended, False)


def compiled_by(wrapper):
    with Toolchain(Setup(wrapper, executor="emulator")) as tools:
        return compile_case(tools, FINE)


@pytest.mark.parametrize("killing", ["kill -KILL $$", "kill -TERM $$", "exit 137"])
def test_a_compiler_that_is_killed_from_outside_is_no_finding(killing, llc, script, tmp_path):
    passing = f'[[ "$*" == *-O2* ]] || exec {llc(22)} "$@"\n'
    once = script("once", f'{passing}[ -e {tmp_path}/seen ] || {{ touch {tmp_path}/seen; {killing}; }}\n{llc(22)} "$@"')
    assert compiled_by(once).verdict == "ok"
    always = compiled_by(script("always", passing + killing))
    assert (always.verdict, "killed from outside" in always.signature) == ("inconclusive", True)


def test_a_library_compiler_that_is_killed_from_outside_goes_on():
    with Toolchain(Setup(executor="emulator")) as tools:
        for depth in (1, 0):  # The fork that compiles, and then the process that forks.
            assert compile_case(tools, FINE).verdict == "ok"
            newest = max(psutil.Process().children(), key=lambda one: ("llvmlite" in one.cmdline(), one.create_time()))
            (newest.children()[0] if depth else newest).kill()
            assert compile_case(tools, FINE).verdict == "ok"


def test_a_compiler_that_floods_is_named_with_the_limit(llc, script):
    result = compiled_by(script("llc", f'[[ "$*" == *-O2* ]] || exec {llc(22)} "$@"\ncat /dev/zero >&2'))
    assert (result.verdict, result.signature) == ("hang", "the compiler prints more than the limit of 64 MiB")


def test_a_message_is_found_at_the_end_of_much_noise():
    ended = Exit(-6, errors="noise\n" * 1_000_000 + "x" * 1_000_000 + "\nLLVM ERROR: the cause\n")
    assert diagnostics.of_compiler(ended).message == "the cause"
    assert len(diagnostics.abridged(ended.errors)) < 300_000
