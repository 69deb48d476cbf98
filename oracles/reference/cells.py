"""Values as memory holds them. Each byte is a 64-bit cell that also says what is known about it.

    bits 0-7    the byte
    bits 8-15   which of its bits are unknown
    bits 16-18  for the last byte of a store of a type like i1 or i20: how many bits that type has here
    bit  19     poison
    bits 20-23  for a byte of an address: its position in the address, plus 8 if that has 32 bits
    bits 32-63  and the address's origin

For a byte of a float that is known within an interval, there is no origin, and:

    bits 20-23  its position in the float, plus the float's size
    bits 24-31  its byte of the spread

Arrays of cells have one row per lane.
"""

from __future__ import annotations

import numpy as np

from oracles.buffers import Buffer, Intervals
from oracles.reference.lanes import Array, Datum, Lanes, ones, storage, wrap
from warpsmith.ir.layout import Layout
from warpsmith.ir.types import Type, VectorType, is_aggregate, length, members, scalar

UNKNOWN = 0xFF00
POISON = 1 << 19
_PARTIAL_SHIFT = 16
_POSITIONS = {64: np.arange(8, dtype=np.uint64) << 20, 32: np.arange(8, 12, dtype=np.uint64) << 20}
_FLOAT_POSITIONS = {8 * size: np.arange(size, 2 * size, dtype=np.uint64) << 20 for size in (2, 4, 8)}
_FIRST_BYTES, _LAST_BYTES = ([positions[end] for positions in _FLOAT_POSITIONS.values()] for end in (0, -1))
_POSITION, _SPREAD = 0xF << 20, 0xFF << 24
_WHOLE = {8: np.uint8, 16: np.uint16, 32: np.uint32, 64: np.uint64}


def _to_bytes(rows: Array, bits: int) -> Array:
    """Elements of `bits` each, one row per element, packed into one row of bytes per lane."""
    if bits in _WHOLE:
        return np.ascontiguousarray(rows.T, _WHOLE[bits]).view(np.uint8)
    size = (len(rows) * bits + 7) // 8
    if size > 8:
        rows = rows.astype(object)
    packed = rows[0]
    for index in range(1, len(rows)):
        packed = packed | rows[index] << index * bits
    if size <= 8:
        return np.ascontiguousarray(packed)[:, None].view(np.uint8)[:, :size]
    data = b"".join([one.to_bytes(size, "little") for one in packed.tolist()])
    return np.frombuffer(data, np.uint8).reshape(-1, size)


def _from_bytes(cells: Array, bits: int, count: int) -> Array:
    data = cells.astype(np.uint8, order="C")
    if bits in _WHOLE:
        return data.view(_WHOLE[bits]).T.astype(np.uint64)
    if data.shape[1] <= 8:
        padded = np.zeros((len(data), 8), np.uint8)
        padded[:, : data.shape[1]] = data
        packed = padded.view(np.uint64)[:, 0]
    else:
        raw, size = data.tobytes(), data.shape[1]
        packed = np.array([int.from_bytes(raw[at : at + size], "little") for at in range(0, len(raw), size)], object)
    if count == 1:
        return wrap(packed, bits)[None]
    return np.array([wrap(packed >> index * bits, bits) for index in range(count)])


def encode(value: Datum, type_: Type, layout: Layout, lanes: int) -> Array:
    if isinstance(value, Lanes):
        return _encode_leaf(value, layout.bits(scalar(type_)), length(type_))
    cells = np.full((lanes, layout.store_size(type_)), UNKNOWN, np.uint64)  # A store fills padding with undef.
    for offset, inner, member in zip(layout.offsets(type_), members(type_), value, strict=True):
        part = encode(member, inner, layout, lanes)
        cells[:, offset : offset + part.shape[1]] = part
    return cells


def _encode_leaf(value: Lanes, bits: int, count: int) -> Array:
    cells = _to_bytes(value.bits.reshape(count, -1), bits).astype(np.uint64)
    if value.unknown is not None:
        cells |= _to_bytes(value.unknown.reshape(count, -1), bits).astype(np.uint64) << 8
    if value.poison is not None:
        spread: Array = value.poison.reshape(count, -1).astype(np.uint64).astype(storage(bits)) * ones(bits)
        spoiled = _to_bytes(spread, bits) != 0
        if bits % 8:  # Elements that share bytes are stored as one integer, which is poison if any of them is.
            spoiled |= spoiled.any(axis=1, keepdims=True)
        cells[spoiled] |= POISON
    if value.spread is not None:
        spreads = value.spread.reshape(count, -1)
        marks = _to_bytes(spreads, bits).astype(np.uint64) << 24 | np.tile(_FLOAT_POSITIONS[bits], count)
        cells |= marks * np.repeat(spreads.T != 0, bits // 8, axis=1)
    if value.origin is not None:
        origins = np.repeat(value.origin.reshape(count, -1).T, bits // 8, axis=1).astype(np.uint64)
        cells = np.where(origins != 0, cells | origins << 32 | np.tile(_POSITIONS[bits], count) | UNKNOWN, cells)
    if partial := bits * count % 8:  # What a store does to the bits past its type is unspecified.
        cells[:, -1] |= partial << _PARTIAL_SHIFT | (0xFF & 0xFF << partial) << 8
    return cells


def bits_in(cells: Array) -> int:
    """The bits that are set in any of the cells."""
    return int(np.bitwise_or.reduce(cells, axis=None))


def decode(cells: Array, type_: Type, layout: Layout, present: int | None = None) -> Datum:
    """`present` is `bits_in(cells)`, if the caller has that."""
    if not is_aggregate(type_):
        return decode_leaf(cells, type_, layout, present)
    present = present if present is not None and present <= 0xFF else None  # Only plain bytes hold for every part.
    return tuple(
        decode(cells[:, offset : offset + layout.store_size(inner)], inner, layout, present)
        for offset, inner in zip(layout.offsets(type_), members(type_), strict=True)
    )


def decode_leaf(cells: Array, type_: Type, layout: Layout, present: int | None = None) -> Lanes:
    bits, count = layout.bits(scalar(type_)), length(type_)
    present = bits_in(cells) if present is None else present
    if present <= 0xFF and bits in _WHOLE and not isinstance(type_, VectorType):
        return Lanes(cells.astype(np.uint8, order="C").view(_WHOLE[bits])[:, 0].astype(np.uint64))
    value = Lanes(_from_bytes(cells, bits, count))
    if present & UNKNOWN:
        value.unknown = _from_bytes(cells >> 8, bits, count)
    if present & POISON:
        value.poison = _from_bytes((cells >> 19 & 1) * 0xFF, bits, count) != 0
    if present & _SPREAD and bits in _FLOAT_POSITIONS:
        is_whole = _is_float(cells.reshape(len(cells), count, bits // 8))
        value.spread = _from_bytes(cells >> 24, bits, count) * is_whole.T if is_whole.any() else None
    if present >> 32 and bits in _POSITIONS:
        grouped = cells.reshape(len(cells), count, bits // 8)
        origins = grouped[:, :, 0] >> 32
        whole = (grouped >> 20 << 20 == origins[:, :, None] << 32 | _POSITIONS[bits]).all(axis=2)
        value.origin = np.where(whole, origins, 0).T.astype(np.int64)
        value.unknown = np.where(value.origin != 0, 0, value.unknown)  # type: ignore[arg-type]
    if partial := bits * count % 8:
        # Defined after a store of such a type, or when the bits past the type are zero.
        last, spare = cells[:, -1], 0xFF & 0xFF << partial
        defined = (last >> _PARTIAL_SHIFT & 7 == partial) | (last & (spare | spare << 8) == 0)
        value = value.poisoned(~defined)
    if value.unknown is not None and not np.count_nonzero(value.unknown):
        value.unknown = None
    return value if isinstance(type_, VectorType) else value.row(0)


def _is_float(grouped: Array) -> Array:
    """Whether the cells along the last axis are one float with an interval, in order and with no poison."""
    answer: Array = (grouped >> 19 << 19 & ~np.uint64(_SPREAD) == _FLOAT_POSITIONS[8 * grouped.shape[-1]]).all(axis=-1)
    return answer


def cut_off(copied: Array) -> Array:
    """Rows of cells that are copied elsewhere. The part of a float at either end must not pair up with another's."""
    for column, marks in ((copied[:, 0], _FIRST_BYTES), (copied[:, -1], _LAST_BYTES)):
        if (is_float := (column >> 32 == 0) & (column & _POSITION != 0)).any():
            column[is_float & ~np.isin(column & _POSITION, marks)] &= ~np.uint64(_POSITION | _SPREAD)
    return copied


def buffer_of(cells: Array) -> Buffer:
    """What an observer may find in one row of cells."""
    found = []
    if bits_in(cells) & _SPREAD:
        for positions in _FLOAT_POSITIONS.values():
            size = len(positions)
            starts = np.flatnonzero(cells[: max(len(cells) - size + 1, 0)] & _POSITION == positions[0])
            grouped = cells[starts[:, None] + np.arange(size)]
            if (is_whole := _is_float(grouped)).any():
                low, spread = (_from_bytes(grouped[is_whole] >> shift, 8 * size, 1)[0] for shift in (0, 24))
                found.append(Intervals(size, starts[is_whole], low, low ^ spread))
    return Buffer(cells.astype(np.uint8), unknown_bits(cells), tuple(found))


def unknown_bits(cells: Array) -> Array:
    """The mask of bits that an observer cannot rely on."""
    return (cells >> 8).astype(np.uint8) | (cells >> 19).astype(np.uint8) % 2 * 0xFF
