"""Splits an instruction into its mnemonic, its operands and its modifiers."""

from __future__ import annotations

import re
from typing import NamedTuple

_PARTS = re.compile(r"(?:[^\s,(\[]|\([^)]*\)|\[[^\]]*\])+,?")
_ENCODING = re.compile(r"_e32$|(?:_e64)?(?:_sdwa|_dpp)?$")
# RDNA renamed many instructions. The tables know each by one name.
_RENAMED = [
    (re.compile(pattern), name)
    for pattern, name in (
        (r"^v_dual_", "v_"),
        (r"^v_s_", "v_"),
        (r"^v_(add|sub|subrev)_nc_", r"v_\1_"),
        (r"^v_add_co_ci_", "v_addc_co_"),
        (r"^v_sub(rev)?_co_ci_", r"v_subb\1_co_"),
        (r"^v_mad_co_", "v_mad_"),
        (r"_dx9_zero_", "_legacy_"),
        (r"^v_clz_i32_u32", "v_ffbh_u32"),
        (r"^v_ctz_i32_b32", "v_ffbl_b32"),
        (r"^v_cls_i32", "v_ffbh_i32"),
        (r"_cvt_pk_rtz_", "_cvt_pkrtz_"),
        (r"^v_cvt_floor_", "v_cvt_flr_"),
        (r"^v_cvt_nearest_", "v_cvt_rpi_"),
        (r"^s_add_co_ci_", "s_addc_"),
        (r"^s_sub_co_ci_", "s_subb_"),
        (r"^s_(addk?|sub)_(?:co|nc)_", r"s_\1_"),
        (r"^s_(and|or)_not1_", r"s_\1n2_"),
        (r"^s_(and|or)_not0_", r"s_\1n1_"),
        (r"^s_ctz_i32_", "s_ff1_i32_"),
        (r"^s_clz_i32_u", "s_flbit_i32_b"),
        (r"^s_cls_i32", "s_flbit_i32"),
        (r"^ds_read", "ds_load"),
        (r"^ds_write", "ds_store"),
        (r"^ds_wrxchg", "ds_storexchg"),
        (r"_2addr", "2"),
        (r"_stride64", "st64"),
    )
]
_FLAGS = frozenset(("clamp", "offen", "idxen", "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "lds", "gds", "tfe"))


class Statement(NamedTuple):
    mnemonic: str  # As it is printed.
    operands: list[str]
    modifiers: dict[str, str]  # One that is only a word has an empty value.


def parse(text: str) -> Statement:
    mnemonic, *rest = text.split(None, 1)
    operands: list[str] = []
    modifiers = {}
    is_operand = True
    for part in _PARTS.findall(rest[0]) if rest else ():
        name, colon, value = part.partition(":")
        if is_operand and (operands or not ((colon and "[" not in name) or name in _FLAGS)):
            operands.append(part.removesuffix(","))
        else:
            modifiers[name] = value
        is_operand = part.endswith(",")
    return Statement(mnemonic, operands, modifiers)


def plain_name(mnemonic: str) -> str:
    """Without its encoding, and as the tables have it."""
    name = _ENCODING.sub("", mnemonic, count=1)
    for pattern, replacement in _RENAMED:
        name = pattern.sub(replacement, name)
    return name
