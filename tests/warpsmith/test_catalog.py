"""Each kind of compiler that --compiler takes."""

import importlib.util
import re
import shutil
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from fuzz.campaign.plan import Contents
from fuzz.campaign.profiles import profile_for
from fuzz.triage.known import SHIPPED
from generators.build import generate
from generators.recipe import seeded_recipe
from oracles.judge import compile_case
from oracles.reading import subjects_for
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends import releases
from warpsmith.backends.catalog import installed_compilers, open_compiler
from warpsmith.backends.compiler import Task, identity
from warpsmith.backends.diagnostics import is_declared_limit
from warpsmith.backends.engines.triton import with_noinline
from warpsmith.backends.process import Exit, Server
from warpsmith.backends.targets import NVPTX, Codegen
from warpsmith.errors import InvalidIR, UserError
from warpsmith.flags import Flags
from warpsmith.source import read_subjects, subjects_in

BUGS = Path(__file__).parents[1] / "data/known-bugs"
TWICE = "define ptx_kernel void @k(ptr %p, i32 %x) {\n%a = add i32 %x, 5\n%r = sub i32 %a, %x\nstore i32 %r, ptr %p\nret void\n}"


def judged(compiler, subject, **options):
    with Toolchain(Setup(compiler, executor="emulator", **options)) as tools:
        return judge_subject(tools, subject)[1]


@pytest.fixture
def library(llc):
    with closing(open_compiler(llc(19))) as compiler:
        libraries = compiler.files()[1:]
    return str(libraries[0]) if libraries else pytest.skip("llc-19 is linked statically")


def test_a_library_agrees_with_its_llc(library, llc):
    for name in ("stacksave", "dynamic-alloca-align-zero", "sitofp-i1-f32", "ldg-i1"):
        (subject,) = read_subjects(BUGS / f"{name}.ll")
        ours, theirs = judged(library, subject), judged(llc(19), subject)
        assert (ours.verdict, ours.signature) == (theirs.verdict, theirs.signature)
        assert re.sub("//.*", "", ours.ptx).split() == re.sub("//.*", "", theirs.ptx).split()


def test_a_library_runs_any_pipeline_and_refuses_a_wrong_one(library):
    assert "sub." not in judged(library, subjects_in(TWICE, Flags(passes="instcombine", level=0))[0]).ptx
    with pytest.raises(UserError, match="unknown pass name"):
        judged(library, subjects_in(TWICE, Flags(passes="instcombined"))[0])


def test_extra_flags_reach_the_backend_or_are_refused(library, llc):
    (subject,) = subjects_in(
        "define ptx_kernel void @k(ptr %p, float %x) {\n%r = fdiv float 3.0, %x\nstore float %r, ptr %p\nret void\n}"
    )
    for compiler in (library, llc(19), "llvmlite"):
        assert "div.approx" in judged(compiler, subject, llc_args=("-nvptx-prec-divf32=0",)).ptx
    for compiler in (library, llc(19), "llvmlite"):
        with pytest.raises(UserError):
            judged(compiler, subject, llc_args=("-no-such-flag",))


def test_a_fetched_release_is_a_folder_that_can_be_listed_and_removed(llc, tmp_path, monkeypatch):
    def fetch(release, folder):
        (folder / "bin").mkdir(parents=True)
        (folder / "bin/llc").symlink_to(shutil.which(llc(19)))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(releases, "_fetch", fetch)
    assert open_compiler("llvm:99").release == open_compiler(str(releases.installed()[99])).release == 19
    assert installed_compilers()[-2:] == ["llvm:99", "llvmlite"]
    releases.remove(99)
    assert releases.installed() == {}


def test_nvvm_compiles_for_sm_100_and_leaves_invalid_ir_to_llvm():
    assert judged("nvvm", subjects_in(TWICE, Flags(arch="sm_100"))[0]).verdict == "ok"
    with pytest.raises(InvalidIR, match="line 3"):
        judged("nvvm", subjects_in(TWICE.replace("%a, %x", "%r, %x"), Flags(arch="sm_100"))[0])


def test_triton_works_or_says_how_to_install_it():
    (subject,) = subjects_in(TWICE)
    if importlib.util.find_spec("triton"):
        assert judged("triton", subject).verdict == "ok"
    else:
        with pytest.raises(UserError, match="extra `triton`"):
            judged("triton", subject)


def test_nvvm_says_what_it_does_not_take():
    text = "define ptx_kernel void @k(ptr %p) {\n%x = load atomic i32, ptr %p unordered, align 4\nret void\n}"
    result = judged("nvvm", subjects_in(text, Flags(arch="sm_100"))[0])
    assert (result.verdict, result.signature.rpartition(": ")[2]) == (
        "unsupported",
        "Atomic loads/stores are not supported",
    )


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (
            'define i8 @"f(1"(ptr byval({ ptr addrspace(1) }) %p) {',
            'define i8 @"f(1"(ptr byval({ ptr addrspace(1) }) %p) noinline {',
        ),
        (
            "define range(i8 0, 2) i8 @f() local_unnamed_addr memory(none) {",
            "define range(i8 0, 2) i8 @f() local_unnamed_addr noinline memory(none) {",
        ),
        ("define void @f() alwaysinline {", "define void @f() alwaysinline {"),
    ],
)
def test_triton_is_kept_from_inlining(header, expected):
    assert with_noinline(header) == expected


def test_a_rebuild_is_noticed_and_a_touch_is_not(tmp_path):
    program = tmp_path / "llc"
    program.write_text("one")
    contents = Contents("llc", [program], identity([program]))
    program.touch()
    contents.check()
    contents.changed_at = [0.0]  # However coarse the file system's clock is.
    program.write_text("two")
    with pytest.raises(UserError, match="rebuilt"):
        contents.check()


def test_nvvm_compiles_alike_whatever_came_before():
    with Toolchain(Setup("nvvm", executor="emulator")) as tools:
        profile = profile_for(tools, Flags(level=3))
        cases = [generate(seeded_recipe(0, index, "byval"), profile).case for index in range(8)]
        before = [compile_case(tools, case).ptx for case in cases]
        compile_case(tools, subjects_in(TWICE, Flags(arch="sm_100", level=0))[0].case)
        assert [compile_case(tools, case).ptx for case in cases] == before


def test_another_compiler_is_opened_once_and_its_library_answers_alone(llc):
    with Toolchain(Setup(is_warm=True).emulated()) as tools:
        other = tools.with_compiler(llc(22))
        assert tools.emulated().with_compiler(llc(22)).compiler is other.compiler
        task = Task("not IR", NVPTX.triple, Codegen())
        confirmed, quick = (one.compiler.run(task) for one in (other, other.quick()))
        assert confirmed.status == quick.status == 1
        assert "llc" in confirmed.errors
        assert "llc" not in quick.errors


def test_another_compiler_frees_its_memory_and_answers_again(llc):
    with Toolchain(Setup(is_warm=True).emulated()) as tools:
        before = set(psutil.Process().children())
        other, task = tools.with_compiler(llc(22)), Task("", NVPTX.triple, Codegen())
        first = other.compiler.run(task)
        (child,) = set(psutil.Process().children()) - before
        tools.rest_others()
        assert not child.is_running()
        assert other.compiler.run(task) == first


def test_with_flags_a_library_answers_only_steps_that_report_nothing(llc):
    with Toolchain(Setup(llc(22), llc_args=("-nvptx-sched4reg",), is_warm=True).emulated()) as tools:
        task = Task("", NVPTX.triple, Codegen())
        tools.compiler.library.run = lambda task: Exit(0, "of the library")
        assert tools.quick().compiler.run(task).output == "of the library"
        assert ".target" in tools.compiler.run(task).output


def test_a_library_does_not_pass_what_the_verifier_of_its_llc_rejects(llc):
    case = read_subjects(SHIPPED.parent / "spirv/first-element-of-array-in-select.ll")[0].case
    with Toolchain(Setup(llc(22), is_warm=True).emulated()) as tools:
        cold, warm, quick = (compile_case(one, case) for one in (tools.cold(), tools, tools.quick()))
    assert cold.verdict == "crash"
    assert cold.signature == warm.signature == quick.signature


@pytest.mark.parametrize(
    ("printed", "status"), [("error: intrinsic not supported on subtarget", 1), ("warning: no error: here", 0)]
)
def test_a_library_that_reports_an_error_and_goes_on_has_failed(printed, status, tools, monkeypatch):
    task = Task("", NVPTX.triple, Codegen())
    assert tools.compiler.run(task).status == 0
    monkeypatch.setattr(Server, "take", lambda _, status: Exit(status, errors=f"{printed}\n"))
    ended = tools.compiler.run(task)
    assert (ended.status, bool(ended.output)) == (status, not status)


@pytest.mark.parametrize(
    "message", ["No AMDGPU RegBankLegalize rules defined for opcode", "AMDGPU RegBankLegalize: missing fast rule"]
)
def test_global_isel_may_decline_in_the_words_of_llvm_23(message):
    assert is_declared_limit(Exit(1, errors=f"LLVM ERROR: {message}"), "amdgpu")


def test_a_compiler_without_options_takes_the_run_line_of_its_own_export(tools, monkeypatch):
    monkeypatch.setattr(tools.compiler, "takes_options", False)
    assert tools.accepts(Codegen("gfx942", level=1, options=("-verify-machineinstrs",)))
    assert not tools.accepts(Codegen("gfx942", level=1, options=("-amdgpu-never-heard-of",)))


def test_ir_that_the_backend_breaks_is_a_crash_and_no_fault_of_the_file(llc):
    text = (SHIPPED.parent / "amdgpu/debug-info-with-buffer-pointer-unlisted-unit.ll").read_text()
    with Toolchain(Setup(llc(22)).emulated()) as tools:
        (subject,) = subjects_for(tools, text, Flags(passes=""))
        assert "DICompileUnit not listed" in compile_case(tools, subject.case).signature
