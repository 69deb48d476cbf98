"""Patterns that say which kernels have a bug: regular expressions, each of which must match some line.

The lines are the kernel's IR as it is printed, without indentation. A function's header is repeated
for each parameter, with only that parameter in it, and once for each string attribute. The first lines
are `; --arch sm_80` and, if the case has them, `; --ptx 7.5` and `; --passes PIPELINE`.
"""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from warpsmith.backends.targets import spell_version
from warpsmith.case import Case
from warpsmith.ir.model import Expression, Instruction, Local
from warpsmith.ir.printer import print_header, print_instruction, print_variable
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import FloatType, IntType, PointerType, Type, VectorType, is_aggregate, scalar, scalars_in

Pattern = tuple[str, ...]
_ODD = r"i(?!(?:1|8|16|32)\b)(?:\d|[1-5]\d|6[0-3])\b"
_CLASSES = {
    "i1": r"i1\b",
    "odd-width": _ODD,
    "wide": r"i(?:6[5-9]|[7-9]\d|\d{3,})\b",
    "half": r"(?:half|bfloat)\b",
    "float": r"(?:float|double)\b",
    "fp128": "fp128",
}
_PLUMBING = (
    "ret",
    "br",
    "load",
    "store",
    "getelementptr",
    "addrspacecast",
    "zext",
    "sext",
    "extractvalue",
    "extractelement",
)


class Listing:
    """A case as lines to match, each with the record that made it if the case is generated."""

    def __init__(self, case: Case, owners: Mapping[str, int] | None = None) -> None:
        lines, self._records = zip(*_lines(case, owners or {}), strict=True)
        self._text = "\n".join(lines)
        self._ends = list(itertools.accumulate(len(line) + 1 for line in lines))

    def matches(self, pattern: Pattern) -> bool:
        return all(re.search(part, self._text, re.MULTILINE) for part in pattern)

    def records_to_drop(self, pattern: Pattern) -> set[int]:
        """The fewest records without which one part of a matching pattern matches nothing."""
        found = (
            {
                self._records[bisect.bisect_right(self._ends, match.start())]
                for match in re.finditer(part, self._text, re.MULTILINE)
            }
            for part in pattern
        )
        return min((records for records in found if 0 not in records), key=len, default=set())


def _lines(case: Case, owners: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    yield f"; --arch {case.codegen.arch}", 0
    if case.codegen.ptx:
        yield f"; --ptx {spell_version(case.codegen.ptx)}", 0
    if case.codegen.passes:
        yield f"; --passes {case.codegen.passes}", 0
    for variable in case.module.variables:
        yield print_variable(variable), variable.line
    for function in case.module.functions:
        bare = replace(
            function, parameters=(), attributes=tuple(text for text in function.attributes if text[0] != '"')
        )
        yield print_header(bare), function.line
        for parameter in function.parameters:
            yield print_header(replace(bare, parameters=(parameter,))), owners.get(parameter.name, 0)
        for text in function.attributes:
            if text[0] == '"':
                yield print_header(replace(bare, attributes=(text,))), owners.get(text.partition("=")[0], 0)
        for step in function.instructions():
            yield print_instruction(step), step.line


def _class_of(type_: Type) -> str:
    """Ordinary integers and pointers have no class."""
    if isinstance(type_, FloatType):
        return {16: "half", 128: "fp128"}.get(type_.bits, "float")
    if not isinstance(type_, IntType) or type_.bits in (8, 16, 32, 64):
        return ""
    return "i1" if type_.bits == 1 else "wide" if type_.bits > 64 else "odd-width"


def _described(type_: Type) -> tuple[str, str]:
    """A type in words, and as an expression. Widths are left open, so that one bug at several is one shape."""
    name = next(filter(None, map(_class_of, scalars_in(type_))), "")
    if is_aggregate(type_):
        return f"{name} aggregate".strip(), r"[{\[].*" + _CLASSES.get(name, "")
    if isinstance(type_, VectorType):
        return f"{name} vector".strip(), r"<\d+ x " + _CLASSES.get(name, "")
    return name, r"\b" + _CLASSES[name] if name else ""


def _opcode_then(step: Instruction, expression: str) -> str:
    """It starts with a literal, which the matcher finds many times faster than a word boundary."""
    return rf"{'= ' * bool(step.name)}{step.op}\b.*{expression}"


def _instruction_trait(step: Instruction) -> tuple[str, str] | None:
    subject = step.operands[0].type if step.op in ("store", "icmp", "fcmp") or step.op.endswith("itofp") else step.type
    words, expression = _described(subject)
    if step.op == "alloca":
        dynamic = any(isinstance(operand, Local) for operand in step.operands)
        return ("dynamic alloca", r"= alloca .*, i\d+ %") if dynamic else ("alloca", "= alloca ")
    if step.op == "call" and not step.callee.startswith("llvm."):
        return ("indirect call", r"call [^@]*%\w+\(") if not step.callee else None
    if step.op == "call":
        name = re.sub(r"(\.(v\d+)?(i\d+|b?f\d+|p\d+))+$", "", step.callee)
        return (
            f"{words} {name.removeprefix('llvm.')}".strip(),
            f"call {expression and '.*'}{expression}.*@{re.escape(name)}",
        )
    if step.op in _PLUMBING and not (step.op == "load" and words in ("i1", "odd-width", "wide")):
        return None
    if isinstance(scalar(subject), PointerType) and step.op in ("phi", "select"):
        return f"pointer {step.op}", rf"= {step.op} .*\bptr\b"
    op = f"{step.op} {step.detail}" if step.op == "atomicrmw" else step.op
    return f"{words} {op}".strip(), _opcode_then(step, expression)


def traits(case: Case) -> dict[str, str]:
    """What is particular about a minimized kernel: each trait in words, with the expression that finds it."""
    found: list[tuple[str, str] | None] = []
    for variable in case.module.variables:
        words, expression = _described(variable.type)
        computed = variable.initializer and any(isinstance(part, Expression) for part in parts_of(variable.initializer))
        found.append(
            ("address initializer", r"^@.*\(.*@") if computed else (f"{words} global".strip(), f"^@.*{expression}")
        )
    for function in (one for one in case.module.functions if one.blocks):
        kind, head = ("kernel", "^define ptx_kernel") if function.is_kernel else ("function", "^define (?!ptx_kernel)")
        for parameter in function.parameters:
            words, expression = ("byval", "byval") if parameter.byval else _described(parameter.type)
            if words and (not function.is_kernel or words not in ("float", "half", "i1")):
                found.append((f"{words} {kind} parameter", rf"{head}.*\(.*{expression}"))
            if "readonly" in parameter.attributes:
                found.append(("readonly", r"^define .*\(.*readonly"))
        words, expression = _described(function.result)
        found.append((f"{words} result", f"{head}[^@]*{expression}[^@]*@") if words else None)
        found += [("denormal mode", '"denormal-fp-math') for text in function.attributes if "denormal" in text]
        found += map(_instruction_trait, function.instructions())
    if not any(found):
        for step in case.module.instructions():
            words, expression = _described(step.operands[0].type if step.op == "store" else step.type)
            found.append((f"{words} {step.op}".strip(), _opcode_then(step, expression)) if step.op != "ret" else None)
    return dict(sorted(filter(None, found)))
