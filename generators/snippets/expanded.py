"""Operations that no GPU has, and that LLVM expands. So many fail that they would spoil the kernels of the others."""

from __future__ import annotations

from generators.builder import Builder
from generators.numbers import number
from generators.snippets.edges import Role
from generators.snippets.operations import Kind, Make, Operation, Use
from warpsmith.ir.model import Value
from warpsmith.ir.types import I32, width


def _fixed_point(name: str) -> Make:
    """Unless it saturates, it must not overflow, so its operands lose their high bits."""

    def make(b: Builder, use: Use) -> Value | None:
        (x, y), bits = use.operands, width(use.operands[0].type)
        scale, right = b.dice.choice((0, use.k % bits, bits // 2, bits - 1)), "ashr" if name[0] == "s" else "lshr"
        if bits < 4:
            return None
        if name.endswith("mul.fix"):
            x, y = (b.binary(right, one, (bits - scale) // 2 + 1) for one in (x, y))
        elif name.endswith("div.fix"):
            x = b.binary(right, x, min(scale + 1, bits - 1))
        return b.intrinsic(f"llvm.{name}", x, y, number(I32, scale))

    return make


def _of_integers(name: str, make: Make, second: Role = Role.ANY) -> Operation:
    return Operation(name, Kind.INTEGER, Kind.INTEGER, (Role.ANY, second), make, needs=f"llvm.{name}", is_hlsl=False)


def _of_fixed_point(op: str, second: Role) -> list[Operation]:
    names = (f"{sign}{op}.fix{ending}" for sign in "us" for ending in ("", ".sat"))
    return [_of_integers(name, _fixed_point(name), second) for name in names]


_CARRYLESS = _of_integers("clmul", lambda b, use: b.intrinsic("llvm.clmul", *use.operands))
EXPANDED = {
    "expanded products": [*_of_fixed_point("mul", Role.ANY), _CARRYLESS],
    "expanded quotients": _of_fixed_point("div", Role.DIVISOR),
}
