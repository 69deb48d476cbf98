"""Backends built from source. The fixtures make the DirectX builds once, in the user's cache."""

import subprocess
import sys

import pytest

from warpsmith.builds.finished import build_named, finished_builds, folder_for
from warpsmith.builds.package import find_package
from warpsmith.builds.rules import tablegen_runs
from warpsmith.builds.sources import Tree, part_of_llvm, tree_of
from warpsmith.errors import UserError


def fake_tree(root, major, minor=1):
    (root / "llvm/lib/Target").mkdir(parents=True)
    (root / "cmake/Modules").mkdir(parents=True)
    (root / "cmake/Modules/LLVMVersion.cmake").write_text(
        f"set(LLVM_VERSION_MAJOR {major})\nset(LLVM_VERSION_MINOR {minor})\n"
    )
    return root


def test_a_build_is_listed_and_not_made_again(directx, warpsmith):
    library = build_named(directx).folder / "lib/libLLVM.so"
    before, again = library.stat().st_mtime_ns, warpsmith("toolchains", "build", "DirectX")
    assert (again.stdout, again.stderr, library.stat().st_mtime_ns) == (f"{directx}\n", "", before)
    assert directx in [line["compiler"] for line in warpsmith("toolchains", "list", "--json").lines]


def test_its_llc_has_the_backend(directx):
    version = subprocess.check_output([build_named(directx).folder / "bin/llc", "--version"], text=True)
    assert "dxil" in version
    assert "nvptx" not in version


def test_an_interrupted_build_leaves_no_build(directx, tmp_path, monkeypatch):
    source = tree_of(find_package(22)).llvm
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    command = [sys.executable, "-m", "fuzz", "toolchains", "build", "dxil", "--source", source, "--name", "cut"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("[1/") for line in process.stderr)
        process.terminate()
    assert finished_builds() == []
    with pytest.raises(UserError, match="there is no build:cut"):
        build_named("build:cut")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x86"], "no backend 'x86'"),
        (["dxil", "--release", "99"], "apt install llvm-99-dev clang-99 lld-99"),
        (["dxil", "--release", "99", "--coverage"], "libclang-rt-99-dev"),
        (["dxil", "--source", "."], "is not LLVM's source"),
        (["dxil", "--source", "main", "--release", "21"], "is LLVM 22, not 21"),
        (["dxil", "--source", "main"], "is LLVM 22.0, and the packaged libraries are 22.1"),
        (["dxil", "--source", "bare/llvm"], "has no lib/Target/DirectX/CMakeLists.txt"),
        (["dxil", "--also", "include/llvm/IR/Value.h"], "only what is in llvm/lib"),
        (["dxil", "--name", "dxil-22-coverage"], "kept for a release's own source"),
    ],
)
def test_a_refusal_says_what_to_install_or_pass(directx, warpsmith, tmp_path, arguments, words):
    fake_tree(tmp_path / "main", 22, 0)
    fake_tree(tmp_path / "bare", 22)
    ended = warpsmith("toolchains", "build", *arguments)
    assert ended.returncode == 2
    assert words in ended.stderr


@pytest.mark.parametrize("name", ["../x", "a b", "a.lock", "", "-x"])
def test_a_name_stays_in_the_cache(name):
    with pytest.raises(UserError, match="cannot name a build"):
        folder_for(f"build:{name}")


def test_a_tree_is_found_from_either_folder(tmp_path):
    root = fake_tree(tmp_path, 23)
    assert Tree.at(root) == Tree.at(root / "llvm") == Tree(root / "llvm", (23, 1))
    assert part_of_llvm("lib/IR/../CodeGen/") == part_of_llvm("llvm/lib/CodeGen") == "llvm/lib/CodeGen"


def test_each_table_comes_from_the_definitions_before_it():
    cmake = "set(LLVM_TARGET_DEFINITIONS A.td)\ntablegen(LLVM A.inc -gen-a)\nset(LLVM_TARGET_DEFINITIONS B.td)\ntablegen(LLVM B.inc -gen-b # why\n  -x=1)"
    assert list(tablegen_runs(cmake)) == [("A.td", "A.inc", ["-gen-a"]), ("B.td", "B.inc", ["-gen-b", "-x=1"])]
