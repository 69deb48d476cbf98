"""What orders threads' accesses besides a block's barrier, and what several threads' atomics leave."""

import struct
from dataclasses import replace

import pytest

from oracles.artifact import Artifact
from oracles.judge import judge
from oracles.reference import Indeterminate, Undefined, interpret
from oracles.reference.aliasing import aliased_parameters
from oracles.validators.ordering import KeptOrdering
from oracles.verdict import Verdict
from warpsmith.backends.targets import AMDGPU, Codegen
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module

PAIRS = Launch(4, 32, cluster_shape=(2, 1, 1))


def kernel(body, launch, data=bytes(16), promise=""):
    """`body` has its lines separated by `;`."""
    lines = body.replace(";", "\n")
    clusters = '"nvvm.cluster_dim"="2"' if launch is PAIRS else ""
    text = f"""define ptx_kernel void @k(ptr %out, ptr {promise} %data) {clusters} {{
    entry:
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %b = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
      %flag = getelementptr i32, ptr %data, i32 3
      {lines}
      ret void
    }}"""
    return Case(parse_module(text), "k", launch, (bytes(4), data), Codegen("sm_90"))


def outcome(case):
    try:
        return interpret(case).buffers[0].hex()
    except (Undefined, Indeterminate) as stop:
        return f"{type(stop).__name__}: {stop.reason}"


def message(send, read, after="", test="icmp ne i32 %f, 0", launch=None, waits_first=False):
    """The first thread of all waits until the others have sent 42."""
    branch = "%sends = icmp ne i32 %n, 0; br i1 %sends, label %send, label %wait"
    if waits_first:
        branch = "%waits = icmp eq i32 %n, 0; br i1 %waits, label %wait, label %send"
    body = f"""%n = add i32 %t, %b; {branch}
    send:; %i = sub i32 %n, 1; %slot = getelementptr i32, ptr %data, i32 %i; store i32 42, ptr %slot; {send}; br label %end
    wait:; %f = {read}; %up = {test}; br i1 %up, label %take, label %wait
    take:; {after}; %v = load i32, ptr %data; store i32 %v, ptr %out; br label %end
    end:"""
    return kernel(body, launch or Launch(2, 1))


def put(ordering, value=1):
    return f"store atomic i32 {value}, ptr %flag {ordering}, align 4"


def get(ordering):
    return f"load atomic i32, ptr %flag {ordering}, align 4"


BLOCK = 'syncscope("block")'
COUNT = "fence release; %old = atomicrmw add ptr %flag, i32 1 monotonic"
SENT, RACE = "2a000000", "Undefined: threads race"
MESSAGES = {
    "release and acquire": (message(put("release"), get("acquire")), SENT),
    "the waiter first": (message(put("seq_cst"), get("seq_cst"), waits_first=True), SENT),
    "fences": (message(f"fence release; {put('monotonic')}", get("monotonic"), "fence acquire"), SENT),
    "membar": (message(f"call void @llvm.nvvm.membar.gl(); {put('monotonic')}", get("acquire")), SENT),
    "within a block": (message(put(f"{BLOCK} release"), get(f"{BLOCK} acquire"), launch=Launch(1, 2)), SENT),
    "a counter": (message(COUNT, get("acquire"), test="icmp eq i32 %f, 3", launch=Launch(4, 1)), SENT),
    "a poll that writes": (
        message(put("release"), "atomicrmw or ptr %flag, i32 2 monotonic", "fence acquire", "trunc i32 %f to i1"), SENT
    ),
    "no release": (message(put("monotonic"), get("acquire")), RACE),
    "no acquire": (message(put("release"), get("monotonic")), RACE),
    "a fence too late": (message(f"{put('monotonic')}; fence release", get("acquire")), RACE),
    "too narrow a release": (message(put(f"{BLOCK} release"), get("acquire")), RACE),
    "too narrow an acquire": (message(put("release"), get(f"{BLOCK} acquire")), RACE),
    "a write after the release": (message(f"{put('release')}; store i32 1, ptr %data", get("acquire")), RACE),
    "any one of three senders": (message(COUNT, get("acquire"), launch=Launch(4, 1)), "Indeterminate: when a loop"),
    "a flag that is up too early": (
        message(f"{put('monotonic', 2)}; {put('release')}", get("acquire")), "Indeterminate: when a loop"
    ),
    "a flag that stays down": (message(put("release", 0), get("acquire")), "Indeterminate: thread 0 waits in a loop"),
    "a value that is used": (
        message(put("release"), get("acquire"), "store i32 %f, ptr %out"), "Indeterminate: whether threads race"
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", MESSAGES)
def test_message_passing(tools, name):
    case, expected = MESSAGES[name]
    assert outcome(case).startswith(expected)
    if expected == SENT:
        assert judge(tools, case).verdict is Verdict.OK


def test_a_lock_is_not_taken_for_a_wait():
    body = """br label %lock; lock:; %f = atomicrmw xchg ptr %flag, i32 1 acquire; %got = icmp eq i32 %f, 0
    br i1 %got, label %held, label %lock; held:; store i32 %b, ptr %out;"""
    assert outcome(kernel(body + put("release", 0), Launch(2, 1))).startswith("Indeterminate")


def exchange(between, distance, launch):
    """Each thread reads what another has stored."""
    body = f"""%w = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x(); %first = mul i32 %b, %w; %n = add i32 %first, %t
    %p = getelementptr i32, ptr %data, i32 %n; store i32 %n, ptr %p; {between}
    %m = xor i32 %n, {distance}; %q = getelementptr i32, ptr %data, i32 %m; %v = load i32, ptr %q
    %old = atomicrmw add ptr %out, i32 %v monotonic"""
    return kernel(body, launch, bytes(4 * launch.threads))


WARP = "call void @llvm.nvvm.bar.warp.sync(i32 -1)"
NAMED = "%id = lshr i32 %t, 6; call void @llvm.nvvm.barrier.cta.sync.aligned.count(i32 %id, i32 64)"
CLUSTER = "call void @llvm.nvvm.barrier.cluster.arrive(); call void @llvm.nvvm.barrier.cluster.wait()"


@pytest.mark.parametrize(
    ("between", "distance", "launch", "expected"),
    [
        (WARP, 31, Launch(1, 128), "c01f0000"),
        (WARP, 32, Launch(1, 128), RACE),
        (NAMED, 32, Launch(1, 128), "c01f0000"),
        (NAMED, 64, Launch(1, 128), RACE),
        (CLUSTER, 32, PAIRS, "c01f0000"),
        (CLUSTER, 64, PAIRS, RACE),
        (CLUSTER.replace("arrive", "arrive.relaxed"), 32, PAIRS, RACE),
    ],
)
def test_a_barrier_orders_only_its_members(tools, between, distance, launch, expected):
    case = exchange(between, distance, launch)
    assert outcome(case).startswith(expected)
    if expected != RACE:
        assert judge(tools, case).verdict is Verdict.OK


def test_noalias_fails_where_threads_share_written_bytes():
    def aliased(distance):
        body = f"""%p = getelementptr i32, ptr %data, i32 %t; store i32 1, ptr %p; call void @llvm.nvvm.barrier0()
        %m = xor i32 %t, {distance}; %q = getelementptr i32, ptr %data, i32 %m; %v = load i32, ptr %q"""
        return aliased_parameters(kernel(body, Launch(1, 2), promise="noalias"), 22)

    assert (aliased(0), aliased(1)) == (set(), {"data"})


def summed(*terms):
    body = "%p = getelementptr float, ptr %data, i32 %t; %x = load float, ptr %p; atomicrmw fadd ptr %out, float %x monotonic"
    return interpret(kernel(body, Launch(1, len(terms)), struct.pack(f"{len(terms)}f", *terms))).buffers[0]


def test_a_contended_sum_is_known_if_no_order_rounds():
    assert summed(0.25, -3, 1024.5).hex() == struct.pack("f", 1021.75).hex()


def test_a_sum_that_rounds_allows_every_order_and_little_more():
    terms = 2.0**24, 1.0, 1.0, 1.0, 1.0  # Each 1 is lost after the large term, and none before it.
    for order in terms, terms[::-1]:
        low, high = struct.unpack("2f", struct.pack("2I", *summed(*order).interval_at(0, 4)))
        assert 2**24 - 40 < low <= 2**24
        assert 2**24 + 4 <= high < 2**24 + 40
    assert summed(3e38, 3e38, -3e38).hex() == "????????"


def test_amdgpu_has_atomics_on_its_stack_and_does_not_flush():
    module = parse_module("""define amdgpu_kernel void @k(ptr %out) {
      %a = alloca float, addrspace(5)
      store i32 1, ptr addrspace(5) %a
      %old = atomicrmw fadd ptr addrspace(5) %a, float 0x36A0000000000000 monotonic
      %new = load float, ptr addrspace(5) %a
      store float %new, ptr %out
      ret void
    }""")
    assert outcome(Case(module, "k", Launch(), (bytes(4),), target=AMDGPU)) == "02000000"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("store i32 7, ptr %out", "07000000"),
        ("store i16 7, ptr %out; store i32 7, ptr %out", "07000000"),
        ('call void asm sideeffect "st.b32 [$0], $1\\3B", "l,r"(ptr %out, i32 7)', "07000000"),
        ("store i32 %t, ptr %out", "race"),
        ("store i32 %b, ptr %out", "race"),
        ("store i32 6, ptr %out; store i32 7, ptr %out", "race"),
        ("store i32 7, ptr %out; %x = load i32, ptr %out", "race"),
        ("store i32 0, ptr %out; %x = atomicrmw add ptr %out, i32 1 monotonic", "race"),
        ("%a = alloca i32; store ptr %a, ptr %data", "race"),
    ],
)
def test_stores_of_one_value_do_not_race_while_nothing_reads_it(body, expected):
    case = kernel(body, Launch(2, 4))
    assert expected in outcome(case)
    with pytest.raises(Undefined, match="race"):
        interpret(case, equal_stores=False)


@pytest.mark.parametrize(
    ("arch", "type_", "verdict"), [("sm_32", "i8", "ok"), ("sm_60", "i32", "wrong-code"), ("sm_70", "i32", "ok")]
)
def test_an_ordering_is_asked_for_only_as_wide_as_the_gpu_has_it(tools, arch, type_, verdict):
    case = kernel(f"%r = cmpxchg ptr %out, {type_} 0, {type_} 1 acquire acquire", Launch())
    assert judge(tools, replace(case, codegen=Codegen(arch))).verdict == verdict


@pytest.mark.parametrize(
    "access",
    ["%v = load atomic i128, ptr %data acquire, align 16", "store atomic i128 1, ptr %data release, align 16"],
)
def test_an_update_may_stand_for_an_atomic_load_or_store(tools, access):
    result = judge(tools, kernel(access, Launch()))
    assert (result.verdict, "ordering" in result.oracles) == (Verdict.OK, True)


@pytest.mark.parametrize(("first_reads", "verdict"), [("%a", "ok"), ("%b", "wrong-code")])
def test_a_fence_reaches_a_loop_past_its_first_read_and_no_other_write(first_reads, verdict):
    case = kernel("%r = atomicrmw umax ptr %data, i128 1 seq_cst, align 16", Launch())
    ptx = f""".version 8.3\n.target sm_90\n.address_size 64\n.entry k() {{ .reg .b64 %a, %b; .reg .b128 %x; .reg .pred %p;
        fence.sc.sys; atom.relaxed.sys.cas.b128 %x, [{first_reads}], %x, %x;
        again: atom.relaxed.sys.cas.b128 %x, [%a], %x, %x; @%p bra again;
        fence.acquire.sys; ret; }}"""
    assert KeptOrdering().validate([(case, Artifact(ptx))])[0].verdict == verdict
