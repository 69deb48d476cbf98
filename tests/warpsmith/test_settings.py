"""How a file says that it is to be compiled, and how a newer LLVM's IR is respelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.ir.parser import parse_module
from warpsmith.ir.printer import print_module
from warpsmith.ir.respelling import respelled
from warpsmith.source import subjects_in

BODY = "define void @f() {attributes} {{ ret void }}"


def command_for(header, attributes="", flags=None):
    (subject,) = subjects_in(f"{header}\n{BODY.format(attributes=attributes)}", flags)
    codegen = subject.case.codegen
    return " ".join([*codegen.machine(subject.case.triple), f"-O{codegen.level}", *codegen.backend_options])


@pytest.mark.parametrize(
    ("header", "attributes", "flags", "wanted"),
    [
        ("; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx80 -O0 | FileCheck %s", "", None, "sm_90 -mattr=+ptx80 -O0"),
        ("; RUN: llc -march=nvptx64 \\\n; RUN:   -mcpu sm_86", "", None, "-mcpu=sm_86"),
        ("; RUN: llc -mtriple=nvptx -mcpu=sm_75\n; RUN: llc -mtriple=nvptx64 -mcpu=sm_89", "", None, "nvptx64 -mcpu=sm_89"),
        ("; RUN: not llc -mcpu=sm_75\n; RUN: llc -mcpu=sm_90", "", None, "-mcpu=sm_90"),
        ("; RUN: llc -mtriple=x86_64\n; RUN: llc -mtriple=amdgcn -mcpu=fiji -global-isel", "", None, "gfx803 -O2 -verify-machineinstrs -global-isel"),
        ("; RUN: llc -mtriple=nvptx64 -mcpu=sm_90 -O0", "", Flags(arch="sm_80", level=3), "-mcpu=sm_80 -O3"),
        ("; RUN: llc -mtriple=nvptx64 -mcpu=sm_90\n; WARPSMITH: --arch sm_75", "", None, "-mcpu=sm_75"),
        ("", '"target-cpu"="sm_90a" "target-features"="+ptx83,+sm_90a"', None, "-mcpu=sm_90a -mattr=+ptx83"),
        ('target triple = "amdgpu9.42-amd-amdhsa"', "", None, "amdgcn-amd-amdhsa -mcpu=gfx942"),
        ('target triple = "nvptx-unknown-cuda"', "", None, "-mtriple=nvptx-unknown-cuda"),
    ],
)  # fmt: skip
def test_defaults(header, attributes, flags, wanted):
    assert wanted in command_for(header, attributes, flags)


def test_a_run_line_cannot_name_a_file_or_a_program():
    header = "; RUN: llc -mcpu=sm_90 -o /etc/x -load=a.so --stats-file=y -mattr=+help,../z; rm -r /"
    assert command_for(header) == "-mtriple=nvptx64-nvidia-cuda -mcpu=sm_90 -O2"


WORDS = (
    "llc opt not | \\ ; %s -mcpu -mcpu= sm_90 sm_ sm_9999999999 gfx900 -mtriple= -march= nvptx64 amdgcn r600 spirv64"
)
WORDS += " -mattr= +ptx +ptx80 , -O -O7 -global-isel ' \" %if %{ %} -spirv-ext= = - \n;RUN:"


@given(st.lists(st.sampled_from([*WORDS.split(" "), " ", " ", " "]), max_size=20))
def test_any_run_line_is_read_or_refused(words):
    try:
        command = command_for(f"; RUN: llc {''.join(words)}")
    except UserError:
        return
    assert all(word.startswith("-") and "/" not in word for word in command.split())


@pytest.mark.parametrize(
    ("new", "release", "old"),
    [
        ("call void @llvm.lifetime.start.p0(ptr %p)", 21, "@llvm.lifetime.start.p0(i64 -1, ptr %p)"),
        ("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)", 20, "call void @llvm.nvvm.barrier0()"),
        ("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)", 21, "barrier.cta.sync.aligned.all(i32 0)"),
        ("%x = call float @llvm.nvvm.ex2.approx.ftz.f32(float 1.0)", 21, "@llvm.nvvm.ex2.approx.ftz.f(float"),
        ("%x = ptrtoaddr ptr %p to i64", 21, "ptrtoint ptr %p"),
        ("call void @f(ptr %p) denormal_fpenv(float: preservesign)", 22, '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'),
    ],
)  # fmt: skip
def test_respelling(new, release, old):
    module = parse_module(f"define void @f(ptr %p) {{\n{new}\nret void\n}}")
    assert old in print_module(respelled(module, release), release)
