"""Rewrites what only a newer LLVM writes into what an older one reads, with the same meaning.

LLVM upgrades old spellings by itself; this is the other way. `dialect` has the flags and attributes that generated
kernels use. These rules are for users' files.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from warpsmith.ir import edit
from warpsmith.ir.model import (
    Attributes,
    CallAttributes,
    Constant,
    Function,
    Instruction,
    Module,
    Symbol,
    Value,
    attribute,
)
from warpsmith.ir.types import I32, I64, PTR

# Promises and hints, by the first release that reads them.
_ATTRIBUTES = {
    r"skipprofile": 16,
    r"optdebug": 18,
    r"sanitize_numerical_stability": 19,
    r"noext|nodivergencesource|sanitize_(type|realtime\w*)": 20,
    r"memory\(.*errnomem.*": 21,
    r"memory\(.*target_mem\d.*|sanitize_alloc_token": 22,
    r"memory\(.*target_mem\b.*|dead_on_return\(.*|nooutline|noipa|flatten": 23,
}
_FIRST_WITH_FPENV = 23
_FIRST_WITH_PTRTOADDR = 22
_DENORMAL_MODES = {"preservesign": "preserve-sign", "positivezero": "positive-zero"}

Arguments = tuple[Value, ...]
Change = Callable[[Instruction], Instruction | None]


def _as(call: Instruction, name: str, arguments: Arguments) -> Instruction:
    """The attributes of an intrinsic's call only repeat what LLVM knows of it, or make promises."""
    bundles = tuple(text for text in call.attributes.function if text.startswith("["))
    return call._replace(operands=(Symbol(PTR, name), *arguments), attributes=CallAttributes(function=bundles))


def _renamed(pattern: str, old: str) -> tuple[str, Change]:
    return pattern, lambda call: _as(call, re.sub(pattern, old, call.callee), call.operands[1:])


def _barrier(call: Instruction) -> Instruction:
    if call.operands[1:] == (Constant(I32, 0),):
        return _as(call, "llvm.nvvm.barrier0", ())
    return _as(call, "llvm.nvvm.bar.sync", call.operands[1:])


def _with_size(call: Instruction) -> Instruction | None:
    """-1 stands for the whole object."""
    whole = Constant(I64, (1 << 64) - 1)
    return _as(call, call.callee, (whole, *call.operands[1:])) if len(call.operands) == 2 else None


def _with_alignment(call: Instruction) -> Instruction | None:
    """It follows the pointer, where newer releases have it as an attribute."""
    arguments, pointer = call.operands[1:], int(call.callee.startswith(("llvm.masked.store", "llvm.masked.scatter")))
    if len(arguments) != 3:
        return None
    stated = attribute(call.attributes.of_argument(pointer), "align") or "1"
    return _as(call, call.callee, (*arguments[: pointer + 1], Constant(I32, int(stated)), *arguments[pointer + 1 :]))


def _with_short_extent(call: Instruction) -> Instruction | None:
    arguments = call.operands[1:]
    if (
        len(arguments) != 4
        or not isinstance(extent := arguments[2], Constant)
        or extent.type != I64
        or extent.bits >> 32
    ):
        return None
    return _as(call, call.callee, (*arguments[:2], Constant(I32, extent.bits), arguments[3]))


# By the first release with the newer form. A call may go through several, from the newest down.
_INTRINSICS: list[tuple[int, tuple[str, Change]]] = [
    (22, (r"llvm\.lifetime\.(start|end)\.p\d+", _with_size)),
    (22, (r"llvm\.masked\.(load|store|gather|scatter)\..*", _with_alignment)),
    (22, (r"llvm\.amdgcn\.make\.buffer\.rsrc\..*", _with_short_extent)),
    (22, _renamed(r"(llvm\.nvvm\.ex2\.approx(\.ftz)?)\.f32", r"\1.f")),
    (21, _renamed(r"(llvm\.nvvm\.fabs(\.ftz)?)\.f32", r"\1.f")),
    (21, _renamed(r"(llvm\.amdgcn\.make\.buffer\.rsrc)\.p8(\.p\d)", r"\1\2")),
    (21, (r"llvm\.nvvm\.barrier\.cta\.sync\.aligned\.all", _barrier)),
    (21, _renamed(r"llvm\.nvvm\.barrier\.cta\.sync\.aligned\.count", "llvm.nvvm.barrier")),
    (21, _renamed(r"llvm\.nvvm\.barrier\.cta\.sync\.all", "llvm.nvvm.barrier.sync")),
    (21, _renamed(r"llvm\.nvvm\.barrier\.cta\.sync\.count", "llvm.nvvm.barrier.sync.cnt")),
    (19, _renamed(r"(llvm\.amdgcn\.(readfirstlane|readlane|writelane|permlane(x?16|64)))\.i32", r"\1")),
]


def respelled(module: Module, release: int) -> Module:
    """An equal module if it has nothing to respell."""
    newer = [f"(?:{pattern})" for pattern, since in _ATTRIBUTES.items() if since > release]
    lacking = re.compile("|".join(newer) or "(?!)")
    rules = [rule for since, rule in _INTRINSICS if since > release]
    changed: set[str] = set()

    def attributes(texts: Attributes) -> Attributes:
        kept = (text for text in texts if not lacking.fullmatch(text))
        return tuple(old for text in kept for old in (_denormals(text) if release < _FIRST_WITH_FPENV else [text]))

    def instruction(one: Instruction) -> list[Instruction]:
        if one.op == "ptrtoaddr" and release < _FIRST_WITH_PTRTOADDR:
            return [one._replace(op="ptrtoint")]
        if one.op != "call":
            return [one]
        for pattern, change in rules:
            if re.fullmatch(pattern, one.callee) and (older := change(one)):
                changed.add(one.callee)
                one = older
        result, arguments, function = one.attributes
        kept = CallAttributes(attributes(result), tuple(map(attributes, arguments)), attributes(function))
        return [one._replace(attributes=kept)]

    def function(one: Function) -> Function:
        parameters = tuple(replace(each, attributes=attributes(each.attributes)) for each in one.parameters)
        one = replace(one, parameters=parameters, prefix=attributes(one.prefix), attributes=attributes(one.attributes))
        return edit.map_instructions(one, instruction)

    functions = [function(one) for one in module.functions]
    return replace(
        module, functions=tuple(one for one in functions if one.name not in changed)
    )  # The printer declares.


def _denormals(text: str) -> list[str]:
    """`denormal_fpenv(ieee, float: preservesign|ieee)` was two string attributes."""
    if not text.startswith("denormal_fpenv("):
        return [text]
    older = []
    for part in text.removeprefix("denormal_fpenv(").removesuffix(")").replace(" ", "").split(","):
        kind, _, modes = part.rpartition(":")
        names = [_DENORMAL_MODES.get(mode, mode) for mode in modes.split("|")]
        older.append(f'"denormal-fp-math{"-f32" if kind else ""}"="{names[0]},{names[-1]}"')
    return older
