"""The NVVM intrinsics for memory, synchronization and matrices that each stand for one PTX instruction."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from oracles.emulation.table import Table
from oracles.ptx.fragments import product_form
from oracles.reference.inline.statements import Assembly, constraints_of
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import VOID, FloatType, PointerType, Type, is_aggregate, length, members, scalar, width

_LETTERS = {1: "b", 16: "h", 32: "r", 64: "l", 128: "q"}
_SPACES = {0: "", 1: ".global", 3: ".shared"}
_Template = Callable[..., str]  # From the types of the results and the arguments, and the groups of its pattern.


def _listed(start: int, count: int) -> str:
    return "{" + ", ".join(f"${start + at}" for at in range(count)) + "}"


def _mma(types: tuple[Type, ...], shape: str, modifiers: str, signature: str) -> str:
    """The name gives the types of D and C if A has halves, and otherwise those of A and B."""
    first, last = signature.partition(".")[0], signature.rpartition(".")[2]
    sums = "s32" if first[0] in "su" else "f64" if first == "f64" else "f32"
    named = f"{first}.f16.f16.{last}" if first in ("f16", "f32") else f"{sums}.{first}.{last}.{sums}"
    name = f"mma.sync.aligned.{shape}.row.col{modifiers}.{named}"
    counts = form.registers if (form := product_form(name)) else ()
    return f"{name} {', '.join(_listed(sum(counts[:at]), count) for at, count in enumerate(counts))}"


def _transfer(types: tuple[Type, ...], op: str, rest: str) -> str:
    count, address = len(types) - 1, types[-1 if op == "ld" else 0]
    name = f"{op}matrix.{rest}{_SPACES.get(getattr(address, 'space', 0), '')}.b16"
    return f"{name} {_listed(0, count)}, [${count}]" if op == "ld" else f"{name} [$0], {_listed(1, count)}"


def _atomic(types: tuple[Type, ...], op: str, scope: str = "gpu") -> str:
    kind = "f" if isinstance(types[0], FloatType) else "u" if op in ("add", "inc", "dec") else "b"
    type_ = {"half": "noftz.f16", "bfloat": "noftz.bf16"}.get(types[0].text, f"{kind}{_bits(types[0])}")
    space = _SPACES.get(getattr(types[1], "space", 0), "")
    return f"atom.{scope}{space}.{op}.{type_} $0, [$1], $2{', $3' if op == 'cas' else ''}"


def _plainly(text: str) -> _Template:
    """`{0}` is the pattern's first group."""
    return lambda types, *groups: text.format(*groups)


_TEMPLATES: dict[str, _Template] = {
    r"mma.(m\d+n8k\d+).row.col((?:.satfinite|.r[nzmp])?).((?:[sufb]+\d+|tf32)(?:.[suf]\d+)?)": _mma,
    r"(ld|st)matrix.(sync.aligned.m8n8.x[124](?:.trans)?).b16": _transfer,
    r"(movmatrix.sync.aligned.m8n8.trans.b16)": _plainly("{0} $0, $1"),
    # The same intrinsics stand for the signed and the unsigned minimum and maximum, so those are left out.
    r"atomic.(add|exch|inc|dec|and|or|xor|cas).gen.[if].(cta|sys)(?:.b?[if]\d+)?": _atomic,
    r"atomic.load.(add|inc|dec).f?(?:32|64)": _atomic,
    r"(cp.async.c[ag].shared.global).(4|8|16)": _plainly("{0} [$0], [$1], {1}"),
    r"(cp.async.c[ag].shared.global).(4|8|16).s": _plainly("{0} [$0], [$1], {1}, $2"),
    r"cp.async.(commit.group|wait.all)": lambda types, op: f"cp.async.{op.replace('.', '_')}",
    r"cp.async.wait.group": _plainly("cp.async.wait_group $0"),
    r"(membar.(?:cta|gl|sys)|fence.sc.cluster)": _plainly("{0}"),
    r"(barrier.cluster.(?:arrive|wait)(?:.relaxed)?(?:.aligned)?)": _plainly("{0}"),
    r"barrier|barrier.sync.cnt|barrier.cta.sync(?:.aligned)?.count": _plainly("barrier.sync $0, $1"),
    r"barrier.cta.red.(popc|and|or).all": lambda types, op: (
        f"barrier.red.{op}.{'u32' if op == 'popc' else 'pred'} $0, $1, $2"
    ),
    r"barrier.cta.red.(popc|and|or)(?:.aligned)?.count": (
        lambda types, op: f"barrier.red.{op}.{'u32' if op == 'popc' else 'pred'} $0, $1, $2, $3"
    ),
    r"match.all.sync.i(32|64)p": _plainly("match.all.sync.b{0} $0|$1, $3, $2"),
    r"redux.sync.f(min|max)((?:.abs)?(?:.NaN)?)": _plainly("redux.sync.{0}{1}.f32 $0, $1, $2"),
    r"elect.sync": _plainly("elect.sync $0|$1, $2"),
    r"activemask": _plainly("activemask.b32 $0"),
    # Hints, and fences for the proxies of bulk copies and textures, which are not modelled.
    r"(?:prefetchu?|applypriority|nanosleep|pm.event|griddepcontrol|setmaxnreg)[\w.]*": _plainly(""),
    r"fence.(?:proxy|mbarrier_init)[\w.]*": _plainly(""),
}
_ROWS = Table(_TEMPLATES)


def _bits(type_: Type) -> int:
    return 64 if isinstance(type_, PointerType) else width(scalar(type_)) * length(type_)


def as_assembly(call: Instruction) -> Assembly | None:
    if not call.callee.startswith("llvm.nvvm."):
        return None
    return _as_assembly(call.callee, call.type, tuple(operand.type for operand in call.operands[1:]))


@lru_cache(1024)
def _as_assembly(callee: str, result: Type, arguments: tuple[Type, ...]) -> Assembly | None:
    name = re.sub(r"\.p\d+\w*$", "", callee.removeprefix("llvm.nvvm."))
    if not (found := _ROWS.find(name)):
        return None
    template, groups = found
    results = members(result) if is_aggregate(result) else () if result == VOID else (result,)
    letters = [_LETTERS.get(_bits(type_), "?") for type_ in results + arguments]
    constraints = ",".join(f"={letter}" if at < len(results) else letter for at, letter in enumerate(letters))
    return Assembly(template(results + arguments, *groups) + ";", constraints_of(constraints))
