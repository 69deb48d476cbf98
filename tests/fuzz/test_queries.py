"""The language of queries, and replacing what they match."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.queries.elements import OPERATIONS, WORDS, Index
from fuzz.queries.patterns import Pattern
from fuzz.queries.query import Query, Site
from fuzz.queries.replacing import without
from fuzz.queries.sieve import Sieve
from fuzz.triage.known import SHIPPED, read_lists, shipped_lists
from fuzz.triage.steering import Steering
from generators.build import draft, generate
from generators.enumeration.kernels import Place, kernels_at
from generators.recipe import Profile, seeded_recipe
from oracles.judge import verify
from oracles.reference import interpret
from oracles.subject import with_any_arguments
from warpsmith.backends.targets import TARGETS
from warpsmith.errors import UserError
from warpsmith.ir.hlsl import foreign_instructions
from warpsmith.source import subjects_in

KERNEL = """; WARPSMITH: --arch sm_90 -O1
@table = addrspace(1) global [2 x <3 x i16>] [<3 x i16> <i16 1, i16 2, i16 3>, <3 x i16> splat (i16 9)]
@end = addrspace(1) global { i1, i64 } { i1 true, i64 add (i64 ptrtoint (ptr addrspace(1) @table to i64), i64 -4) }
define i24 @f(ptr byval({ i32, i8 }) %pair, i8 signext %small) {
  %field = getelementptr i8, ptr %pair, i32 4
  %byte = load volatile i8, ptr %field
  %wide = zext i8 %byte to i24
  ret i24 %wide
}
define ptx_kernel void @k(ptr noalias %out, ptr %in, <4 x i1> %mask, i64 %n) {
entry:
  %sum = add nuw i64 %n, 5
  %low = trunc i64 %sum to i8
  %index = zext i8 %low to i64
  %at = getelementptr inbounds i16, ptr addrspace(1) @table, i64 %index
  %entry.value = load i16, ptr addrspace(1) %at, align 1
  %small = icmp ult i64 %n, 64
  br i1 %small, label %then, label %end
then:
  %called = call i24 @f(ptr byval({ i32, i8 }) %in, i8 signext %low)
  %real = uitofp i16 %entry.value to bfloat
  %shifted = call i64 @llvm.fshl.i64(i64 %n, i64 %sum, i64 3)
  store bfloat %real, ptr %out
  %end.bits = ptrtoint ptr addrspace(1) @end to i64
  br label %end
end:
  ret void
}
"""
CASE = subjects_in(KERNEL)[0].case


def names(text, case=CASE):
    return [site.element.source.name or site.element.op for site in Query(text).sites(Index(case, 22))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add|sub nuw|nsw", ["sum"]),
        ("add nuw nsw", []),
        ("add !nuw", []),
        ("zext -> odd", ["wide"]),
        ("zext -> i9..63&odd | i64", ["wide", "index"]),
        ("uitofp i2..16 -> half|bfloat", ["real"]),
        ("uitofp i17.. -> fp", []),
        ("icmp ult variable, 63..64", ["small"]),
        ("icmp 64, variable", []),
        ("llvm.fsh* _, _, 3", ["shifted"]),
        ("call byval -> i24", ["called"]),
        ("load unaligned ptr(1)", ["entry.value"]),
        ("load volatile from %p\n%p = function.parameter byval -> padded", ["byte"]),
        ("load from %p\n%p = kernel.parameter", []),
        ("load from %g\n%g = global", ["entry.value"]),
        ("%a = add\ntrunc %a", ["sum"]),
        ("%a = add\nzext %a", []),
        ("%a = add\ngetelementptr inbounds _, from %a", ["sum"]),
        ("add %x, constant\nicmp %x", ["sum"]),
        ("trunc %x\nicmp %x", []),
        ("load -> i16\nthen store", ["entry.value"]),
        ("store\nthen load", []),
        ("%v = load\nelsewhere uitofp %v", ["entry.value"]),
        ("%v = uitofp\nelsewhere store %v", []),
        ("global -> [2 x <npot x int>]", ["table"]),
        ("global -> {<3|5..7 x _>}", ["table"]),
        ("global splat -> bytes(16)", ["table"]),
        ("global sum, -4 -> with i1", ["end"]),
        ("kernel.parameter -> with i1", ["mask"]),
        ("kernel.parameter -> i1", []),
        ("kernel.parameter noalias", ["out"]),
        ("function.result -> odd", ["f"]),
        ("* <n x _>", ["table"]),
        ("trunc ; a comment\n--arch=sm_9*|--arch=sm_100\n-O1", ["low"]),
        ("trunc\n-O0|--passes", []),
        ("trunc\nfrem", []),
    ],
)
def test_what_a_query_matches(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names 1 to 12 elements"),
        ("ad", "`ad` is not an instruction"),
        ("add nwu", "`nwu` is not a flag"),
        ("add -> i", "`i` is not a type"),
        ("add -> <many x i8>", "`many` is not a length"),
        ("add -> <4 x i8", "`>` is missing"),
        ("add -> i8 i16", "`i16` is out of place"),
        ("add from x", "expected a name"),
        ("then add", "needs a line before it"),
        ("%a = add\n%a = sub", "define one name"),
        ("add\n--arch sm_80", "is not an option"),
        ("add -> " + "with " * 40 + "i8", "at most 32 types"),
        ("add " + "_, " * 200, "at most 400 characters"),
    ],
)
def test_a_bad_query_gets_a_message(text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        Query(text)


TOKENS = [
    *OPERATIONS[:12],
    *WORDS[:6],
    *[
        "%a",
        "%b",
        "=",
        "->",
        ",",
        "|",
        "&",
        "<",
        ">",
        "[",
        "]",
        "{",
        "}",
        "x",
        "n",
        "_",
        "i8",
        "i1..",
        "3",
        "with",
        "from",
        "then",
        "ptr(1)",
        "*",
    ],
]


@settings(max_examples=500)
@given(st.text() | st.lists(st.sampled_from([*TOKENS, "\n"]), max_size=9).map(" ".join))
def test_any_text_is_refused_or_can_be_matched(text):
    try:
        query = Query(text)
    except UserError:
        return
    index = Index(CASE, 22)
    assert {site.element for site in query.sites(index)} <= set(index.elements)


def test_the_manual_has_every_word_that_is_not_llvms_own():
    manual = (SHIPPED.parents[2] / "docs/known-bugs.md").read_text()
    assert [word for word in WORDS[WORDS.index("annotated") :] if f"`{word}`" not in manual] == []


def replaced(text, case=CASE, thorough=False):
    index = Index(case, 22)
    return without(case, index.layout, Query(text).sites(index), thorough)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("add nuw", "%sum = add i64 %n, 5"),
        ("icmp 64", "icmp ult i64 %n, 3"),
        ("llvm.fshl", "store bfloat %real"),
        ("uitofp", "%real = bitcast i16 %entry.value to bfloat"),
        ("kernel.parameter -> <n x i1>", "%mask = load <4 x i1>"),
        ("function.parameter signext", "ptr byval({ i32, i8 }) %in, i8 %low)"),
        ("function.parameter byval", "call i24 @f(ptr byval([8 x i8]) align 4 %in"),
        ("function.result", "call void @f("),
        ("global -> with <3 x _>", "global [16 x i8]"),
    ],
)
def test_the_least_is_changed(text, left, tools):
    case = replaced(text)
    verify(tools.compiler, case)
    assert left in case.ir()
    assert abs(case.size - CASE.size) <= 1
    assert names(text, case) == [] or "byval" in text


def test_a_variable_as_bytes_has_the_same_contents():
    text = """@g = global { i1, <3 x i4>, i24, half } { i1 true, <3 x i4> <i4 1, i4 2, i4 -1>, i24 -2, half 1.5 }
        define ptx_kernel void @k(ptr %out) {
          %v = load { i1, <3 x i4>, i24, half }, ptr @g
          store { i1, <3 x i4>, i24, half } %v, ptr %out
          ret void
        }"""
    case = with_any_arguments(subjects_in(text)[0], 22)
    before, after = (interpret(one).buffers[0].hex() for one in (case, replaced("global", case)))
    assert (before, "feffff" in before) == (after, True)


@pytest.mark.parametrize("target", TARGETS)
@settings(max_examples=60)
@given(st.integers(0, 10_000), st.randoms(use_true_random=False), st.booleans())
def test_any_sites_can_be_replaced(target, tools, serial, source, thorough):
    case = draft(seeded_recipe(6, serial), Profile(target=target)).case
    index = Index(case, 22)
    sites = [Site(one) for one in source.sample(index.elements, min(3, len(index.elements)))]
    changed = without(case, index.layout, sites, thorough)
    verify(tools.compiler, changed)
    assert len(changed.parameters) == len(changed.arguments)


@pytest.mark.parametrize("query", ["getelementptr inbounds", "getelementptr _, 0", "load volatile"])
def test_a_site_that_is_only_changed_goes_with_its_address(query, tools):
    text = """define ptx_kernel void @k(ptr %in, ptr %out) {
        %base = load ptr, ptr %in
        %field = getelementptr inbounds [2 x i32], ptr %base, i32 0, i32 0
        %value = load volatile i32, ptr %base
        store i32 %value, ptr %field
        store i32 %value, ptr %out
        ret void
    }"""
    index = Index(subjects_in(text)[0].case, 22)
    sites = [*Query("load -> ptr").sites(index), *Query(query).sites(index)]
    assert len(sites) == 2
    verify(tools.compiler, without(index.case, index.layout, sites))


@pytest.mark.parametrize("target", ["spirv", "dxil"])
def test_a_shader_without_the_listed_shapes_is_still_one(target):
    shapes, changed = [shape for bug in read_lists(shipped_lists()) for shape in bug.avoided], 0
    for serial in range(100):
        index = Index(draft(seeded_recipe(6, serial), Profile(target=target)).case, 22)
        sites = {site.element: site for shape in shapes for site in shape.sites(index)}
        changed += bool(sites)
        assert list(foreign_instructions(without(index.case, index.layout, list(sites.values())).module)) == []
    assert changed > 20


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("= add nuw ", "^; -O1$"), ["sum"]),
        (("^add -> trunc$", "= (add|trunc) "), ["low"]),
        ((r"^define ptx_kernel [^(]*\(<4 x i1>",), ["mask"]),
        ((r"= add .*\n.*= trunc ",), ["sum"]),
        (("^@.*<3 x",), ["table"]),
        (("= add ", "^; --passes"), []),
    ],
)
def test_a_pattern_of_format_1_matches_the_printed_ir(parts, expected):
    assert [site.element.source.name for site in Pattern(parts).sites(Index(CASE, 22))] == expected


@pytest.mark.parametrize("text", ["add", "icmp", "phi"])
def test_steering_leaves_a_loop_able_to_end(text):
    loop = """define ptx_kernel void @k(ptr %out, i32 %n) {
        entry:
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %sum = add i32 %n, 7
          store i32 %sum, ptr %out
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, 3
          br i1 %more, label %loop, label %end
        end:
          ret void
        }"""
    steering = Steering([(Query(text), "bug")], 22)
    steered = steering(with_any_arguments(subjects_in(loop)[0], 22))
    assert (interpret(steered).work < 50, steering.replaced.total()) == (True, int(text == "add"))


@pytest.mark.parametrize("target", TARGETS)
def test_the_sieve_keeps_every_shape_that_matches_and_few_others(target):
    shapes = [(shape, bug.name) for bug in read_lists(shipped_lists()) for shape in bug.shapes]
    sieve, kept, matched = Sieve([*shapes, (Pattern(("ret ",)), "old"), (Query("llvm.*"), "any")]), 0, 0
    for serial in range(25):
        index = Index(draft(seeded_recipe(8, serial), Profile(target=target)).case, 22)
        possible, matching = sieve.possible(index), [pair for pair in shapes if pair[0].sites(index)]
        assert {*matching, (Pattern(("ret ",)), "old")} <= set(possible)
        assert ((Query("llvm.*"), "any") in possible) == bool(index.named(("llvm.*",)))
        kept, matched = kept + len(possible), matched + len(matching)
    assert 25 < matched < kept < 25 * len(shapes) / 2


def test_an_ordered_atomic_keeps_its_scope_when_it_is_relaxed():
    atomic = 'atomicrmw add ptr %p, i32 1 syncscope("block")'
    text = f"define ptx_kernel void @k(ptr %p) {{\n %old = {atomic} acq_rel\n ret void\n}}"
    assert f"{atomic} monotonic" in replaced("atomicrmw add acq_rel|seq_cst", subjects_in(text)[0].case).ir()


def test_a_result_that_is_taken_away_takes_its_range_along(tools):
    text = """define i95 @f() { ret i95 1 }
    define ptx_kernel void @k(ptr %out) {
      %r = call range(i95 0, 200) i95 @f()
      store i95 %r, ptr %out
      ret void
    }"""
    index = Index(subjects_in(text.replace("{ ret i95 1 }", "{\nret i95 1\n}"))[0].case, 22)
    changed = without(index.case, index.layout, Query("function.result -> i65..").sites(index))
    verify(tools.compiler, changed)
    assert "call void @f()" in changed.ir()


@pytest.mark.parametrize(
    ("parameter", "is_unaligned"),
    [
        ("byval(i64) align 4", True),
        ("byval(<4 x i32>) align 8", True),
        ("byval(i64) align 8", False),
        ("align 1", False),
    ],
)
def test_a_byval_parameter_may_be_unaligned(parameter, is_unaligned):
    case = subjects_in(f"define ptx_kernel void @k(ptr {parameter} %p) {{\nret void\n}}")[0].case
    assert bool(Query("kernel.parameter unaligned").sites(Index(case, 22))) == is_unaligned


@pytest.mark.parametrize(
    ("operand", "is_zero"), [("float 0.0", True), ("float -0.0", False), ("<2 x half> <half 1.0, half 0.0>", True)]
)
def test_zero_is_the_positive_one_in_any_element(operand, is_zero):
    case = subjects_in(f"define ptx_kernel void @k() {{\n%x = fneg {operand}\nret void\n}}")[0].case
    assert bool(Query("fneg zero").sites(Index(case, 22))) == is_zero


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
@pytest.mark.parametrize("text", ["llvm.*id*", "mul -> i32", "add -> i32"])
def test_steering_leaves_each_thread_its_own_output(target, text):
    """Or every snippet would race, and be dropped."""
    recipe, profile = kernels_at(Place("triples of logic", 0), 1, Profile(target=target)).to_run[0]
    steered, plain = (generate(recipe, profile, one) for one in (Steering([(Query(text), "bug")], 22), None))
    assert steered.recipe.skipped == plain.recipe.skipped
