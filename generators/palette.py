"""The types that one kernel uses. Each kernel gets a few, so that values of one type meet often."""

from __future__ import annotations

from collections.abc import Collection

from generators.dice import Dice
from generators.recipe import Profile
from warpsmith.ir import types
from warpsmith.ir.types import I1, I8, I16, I32, I64, ArrayType, StructType, Type, VectorType, integer

_ODD_WIDTHS = (24, 4, 2, 3, 5, 7, 12, 17, 31, 33, 40, 48, 56, 63)
_WIDE_WIDTHS = (128, 128, 128, 256, 256, 65, 72, 96, 127, 129, 160, 192, 255)
_FLOATS = (types.FLOAT, types.DOUBLE, types.HALF, types.BFLOAT)
_LENGTHS = (2, 2, 2, 4, 4, 4, 8, 8, 3, 3, 1, 16, 5, 6, 7)
_LONG_LENGTHS = (9, 12, 17, 24, 32, 33, 64)
_VECTOR_BITS = 2048  # Longer ones only make the compiler slow.


class Palette:
    def __init__(self, dice: Dice, families: Collection[str], profile: Profile) -> None:
        self.all_floats = _FLOATS if profile.support.has("bfloat") else _FLOATS[:-1]
        self.integers: list[Type] = [I32, *dice.some((I64, I8, I16, I64, I8, I16), 0.55), *dice.some((I1,), 0.3)]
        if "i1" in families:
            self.integers += [I1, I1]
        if profile.target.is_shader:
            self.all_floats = (types.FLOAT, types.HALF, types.DOUBLE)
            self.integers = [type_ for type_ in (I32, *self.integers) if type_ not in (I1, I8)]
        if "wide" in families:
            self.integers += [integer(min(_unusual_width(dice), profile.widest)) for _ in range(dice.between(2, 5))]
        floats = dice.some(self.all_floats, 0.45) or (dice.choice(self.all_floats),)
        self.floats: list[Type] = list(floats)
        self.scalars = list(self.integers)
        if "floats" in families:
            self.scalars += self.floats * (4 // len(floats))
        self.vectors = "vectors" in families
        self.aggregates = "aggregates" in families
        self._lengths = [dice.choice(_LONG_LENGTHS if dice.chance(0.06) else _LENGTHS) for _ in range(2)]
        self._data = [*self.scalars, types.FP128] if "floats" in families and dice.chance(0.15) else self.scalars
        if profile.target.is_shader:
            self._lengths, self._data = [dice.between(2, 4)], self.scalars

    def vector(self, dice: Dice, element: Type) -> VectorType:
        return VectorType(min(dice.choice(self._lengths), _VECTOR_BITS // types.width(element)), element)

    def _maybe_vector(self, dice: Dice, element: Type) -> Type:
        return self.vector(dice, element) if self.vectors and dice.chance(0.55) else element

    def integer(self, dice: Dice) -> Type:
        return self._maybe_vector(dice, dice.choice(self.integers))

    def real(self, dice: Dice) -> Type:
        return self._maybe_vector(dice, dice.choice(self.floats))

    def leaf(self, dice: Dice) -> Type:
        return self._maybe_vector(dice, dice.choice(self._data))

    def any(self, dice: Dice) -> Type:
        return self.aggregate(dice) if self.aggregates and dice.chance(0.35) else self.leaf(dice)

    def aggregate(self, dice: Dice, depth: int = 2) -> Type:
        def part() -> Type:
            if depth > 1 and dice.chance(0.2):
                return self.aggregate(dice, depth - 1)
            leaf = self.leaf(dice) if dice.chance(0.7) else dice.choice((I8, I32, I16, I64))
            return leaf if types.length(leaf) * types.width(leaf) <= 512 else types.scalar(leaf)

        if dice.chance(0.25):
            return ArrayType(dice.between(1, 4), part())
        return StructType([part() for _ in range(dice.choice((2, 2, 3, 3, 1, 4)))], packed=dice.chance(0.25))


def _unusual_width(dice: Dice) -> int:
    return (
        dice.between(2, 256) if dice.chance(0.15) else dice.choice(_WIDE_WIDTHS if dice.chance(0.45) else _ODD_WIDTHS)
    )
