"""Single instructions, with results worked out from AMD's ISA guides."""

import contextlib
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracles.amdgpu.instructions import decode
from oracles.amdgpu.memory import Global, Layout, Lds, Scratch
from oracles.amdgpu.processors import Processor
from oracles.amdgpu.wave import Device, Wave
from oracles.emulation.stops import Stop, Unsupported

GFX9, GFX11, GFX12 = Processor("gfx950", 9, 64), Processor("gfx1100", 11, 32), Processor("gfx1200", 12, 32)
SIGNALLING, QUIET = 0x7FA00000, 0x7FC00000


def f32(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


def run(code, inputs=(), processor=GFX9, mode=0xF0, lanes=None):
    """The inputs are in v1 and on, and also in s1 and on. v0 starts as 0xAAAABBBB."""
    layout = Layout()
    layout.reserve(0, 16, 256)
    memory = Global(layout, 0)
    wave = Wave(Device(memory, 0, memory), Lds(256, 0), Scratch(64, False, processor.lanes, 0), processor.lanes, 0)
    wave.set_exec((1 << processor.lanes) - 1 if lanes is None else lanes)
    wave.mode = mode
    for at, value in enumerate((0xAAAABBBB, *inputs)):
        wave.vgprs[at] = np.broadcast_to(np.array(value, np.int64) & 0xFFFFFFFF, processor.lanes)
        wave.sgprs[at] = int(wave.vgprs[at][0])
    with np.errstate(all="ignore"):
        for text in code.split("; "):
            decode(text, processor).run(wave)
    return wave


VECTOR = [
    ("v_sub_u32_e64 v0, v1, v2 clamp", (3, 5), 0),
    ("v_add_i32 v0, v1, v2 clamp", (0x7FFFFFFF, 5), 0x7FFFFFFF),
    ("v_subrev_u32_e32 v0, v1, v2", (3, 5), 2),
    ("v_lshlrev_b32_e32 v0, v1, v2", (33, 3), 6),
    ("v_ashrrev_i16_e32 v0, v1, v2", (17, 0x8000), 0xC000),
    ("v_mad_u16 v0, v1, v2, 1", (3, 5), 0xAAAA0010),
    ("v_mad_u16 v0, v1, v2, 1 op_sel:[1,0,0,1]", (0x30000, 5), 0x10BBBB),
    ("v_mad_legacy_u16 v0, v1, v2, 1", (3, 5), 16),
    ("v_mul_i32_i24_e32 v0, v1, v2", (0x01FFFFFF, 2), 0xFFFFFFFE),
    ("v_mul_hi_u32_u24_e32 v0, v1, v2", (-1, -1), 0xFFFF),
    ("v_mul_hi_u32 v0, v1, v2", (-1, -1), 0xFFFFFFFE),
    ("v_mul_hi_i32 v0, v1, v2", (-1, 2), 0xFFFFFFFF),
    ("v_bfe_i32 v0, v1, 4, 4", (0xF0,), 0xFFFFFFFF),
    ("v_bfe_u32 v0, v1, 0, 32", (-1,), 0),
    ("v_bfi_b32 v0, v1, v2, v3", (0xFF, 0x1234, 0xABCD), 0xAB34),
    ("v_perm_b32 v0, v1, v2, v3", (0x80776655, 0x44332211, 0x0B0C0400), 0xFF005511),
    ("v_alignbit_b32 v0, v1, v2, 8", (0x11, 0x22334455), 0x11223344),
    ("v_ffbh_i32_e32 v0, v1", (0xFFFF3333,), 16),
    ("v_ffbl_b32_e32 v0, v1", (0,), 0xFFFFFFFF),
    ("v_bfrev_b32_e32 v0, v1", (6,), 0x60000000),
    ("v_med3_i32 v0, v1, v2, v3", (-7, 9, 2), 2),
    ("v_bitop3_b32 v0, v1, v2, v3 bitop3:0x1b", (0xF0, 0xCC, 0xAA), 0xFFFFFF1B),
    ("v_dot4_i32_i8 v0, v1, v2, 1", (0x02FF, 0x0304), 3),
    ("v_dot4_i32_iu8 v0, v1, v2, 1 neg_lo:[1,0,0]", (0x02FF, 0x0304), 3),
    ("v_dot4_i32_iu8 v0, v1, v2, 1 neg_lo:[0,1,0]", (0x02FF, 0x0304), 1027),
    ("v_dot8_i32_iu4 v0, v1, v2, 0 neg_lo:[1,1,0]", (0x2F, 0x3F), 7),
    ("v_sad_u8 v0, v1, v2, 1", (0x0105, 0x0401), 8),
    ("v_ashr_pk_u8_i32 v0, v1, v2, 1", (600, -4), 0xAAAA00FF),
    ("v_and_b32_e32 v0, 1.0, v1", (-1,), 0x3F800000),
    ("v_add_f16_e32 v0, 1, v1", (1,), 2),
    (
        "v_add_u32_sdwa v0, sext(v1), v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_1",
        (0xFF00, 0x50000),
        0x4BBBB,
    ),
    ("v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_0", (0x80,), 0xFFFF8000),
    ("v_pk_add_u16 v0, v1, 1", (0x50007,), 0x50008),
    ("v_pk_add_u16 v0, v1, 1 op_sel_hi:[1,0]", (0x50007,), 0x60008),
    ("v_pk_add_u16 v0, v1, 1.0", (0,), 0x3F800000),
    ("v_pk_add_f16 v0, v1, 1.0 op_sel_hi:[1,0] neg_hi:[0,1]", (0x40004000,), 0x3C004200),
    ("v_fma_f32 v0, v1, v1, v2", (f32(1 + 2**-12), f32(-1 - 2**-11)), f32(2**-24)),
    ("v_mad_f32 v0, v1, v1, v2", (f32(1 + 2**-12), f32(-1 - 2**-11)), 0),
    ("v_add_f32_e64 v0, -|v1|, 0.5", (f32(-2),), f32(-1.5)),
    ("v_max_f32_e64 v0, v1, v1 clamp", (QUIET,), 0),
    ("v_max_f32_e32 v0, v1, v2", (SIGNALLING, f32(1)), SIGNALLING | QUIET),
    ("v_max_f32_e32 v0, v1, v2", (QUIET, f32(1)), f32(1)),
    ("v_min_f32_e32 v0, v1, v2", (0, f32(-0.0)), f32(-0.0)),
    ("v_med3_f32 v0, v1, v2, v3", (QUIET, f32(2), f32(1)), f32(1)),
    ("v_fract_f32_e32 v0, v1", (f32(-1e-30),), 0x3F7FFFFF),
    ("v_rcp_f32_e32 v0, v1", (1,), 0x7F800000),
    ("v_cvt_i32_f32_e32 v0, v1", (f32(-1e20),), 0x80000000),
    ("v_cvt_u32_f32_e32 v0, v1", (QUIET,), 0),
    ("v_cvt_pkrtz_f16_f32 v0, v1, v2", (f32(1e6), f32(1.0009)), 0x3C007BFF),
    ("v_cvt_pk_bf16_f32 v0, v1, v2", (0x3F818000, 0x3F808000), 0x3F803F82),
    ("v_fma_mixhi_f16 v0, v1, v2, 0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", (0x40000000, f32(3)), 0x4600BBBB),
    ("v_cmp_class_f32_e64 vcc, v1, v2; v_cndmask_b32_e32 v0, 0, v2, vcc", (0x80000001, 16), 16),
    ("v_cmp_nlt_f32_e32 vcc, v1, v1; v_addc_co_u32_e32 v0, vcc, 1, v2, vcc", (QUIET, 1), 3),
    ("v_mad_i64_i32 v[4:5], vcc, v1, v2, 0; v_mov_b32_e32 v0, v5", (-2, 3), 0xFFFFFFFF),
    ("v_mov_b64_e32 v[4:5], 1; v_lshl_add_u64 v[4:5], v[4:5], 5, 0; v_mov_b32_e32 v0, v4", (), 1),
    ("v_add_f64 v[4:5], 0x40080000, 1.0; v_cvt_i32_f64_e32 v0, v[4:5]", (), 4),
    ("ds_write_b32 v1, v2; ds_cmpst_rtn_b32 v4, v1, v2, v3; ds_read_b32 v0, v1", (0, 5, 9), 9),
    ("ds_write_b32 v1, v2 offset:5; ds_read_i8 v0, v1 offset:6", (0, 0x8000), 0xFFFFFF80),
]
LATER = [
    (GFX11, "v_add_nc_u16 v0.h, v1.l, v1.h op_sel:[0,1,1]", (0x20003,), 0x5BBBB),
    (GFX11, "v_add_nc_u16 v0, v1, v1", (3,), 0xAAAA0006),
    (GFX11, "v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v0, v1", (7, 8), 7),
    (GFX11, "v_minmax_i32 v0, v1, v2, v3", (5, 3, 4), 4),
    (GFX11, "ds_store_b32 v1, v2; ds_cmpstore_rtn_b32 v4, v1, v3, v2; ds_load_u8_d16_hi v0, v1", (0, 5, 9), 0x9BBBB),
    (GFX12, "v_max_num_f32_e32 v0, v1, v2", (SIGNALLING, f32(1)), f32(1)),
    (GFX12, "v_maximum_f32 v0, v1, v2", (QUIET, f32(1)), QUIET),
    (GFX12, "s_mul_f32 s4, s1, s2; v_mov_b32_e32 v0, s4", (f32(3), f32(2)), f32(6)),
]


@pytest.mark.parametrize(("processor", "code", "inputs", "result"), [(GFX9, *row) for row in VECTOR] + LATER)
def test_vector(processor, code, inputs, result):
    assert hex(run(code, inputs, processor).vgprs[0][-1]) == hex(result)


@pytest.mark.parametrize(
    ("code", "inputs", "result", "scc"),
    [
        ("s_add_u32 s0, s1, s2", (-1, 2), 1, True),
        ("s_add_i32 s0, s1, s2", (-1, 2), 1, False),
        ("s_sub_u32 s0, s1, s2; s_subb_u32 s0, s2, s1", (1, 5), 3, False),
        ("s_movk_i32 s0, 0xff9c; s_cmpk_lt_i32 s0, 0xff9d", (), 0xFFFFFF9C, True),
        ("s_mov_b64 s[2:3], 0xffffff9c; s_or_b32 s0, s3, 0", (), 0, False),
        ("s_bfe_i32 s0, s1, 0x40004", (0x80,), 0xFFFFFFF8, True),
        ("s_max_i32 s0, s1, s2", (4, 4), 4, True),
        ("s_absdiff_i32 s0, s1, s2", (0x80000000, 1), 0x7FFFFFFF, True),
        ("s_flbit_i32 s0, s1; s_bitcmp1_b32 s0, 36", (0xCCCC,), 16, True),
        ("s_lshl2_add_u32 s0, s1, s2", (0x40000001, 1), 5, True),
        ("s_andn2_b32 s0, s1, s2", (3, 3), 0, False),
    ],
)
def test_scalar(code, inputs, result, scc):
    wave = run(code, inputs)
    assert (wave.sgprs[0], wave.scc) == (result, scc)


@pytest.mark.parametrize(("mode", "result"), [(0xF0, 2), (0xD0, 0), (0xE0, 0)])
def test_mode_flushes_inputs_and_results(mode, result):
    assert run("v_add_f32_e32 v0, v1, v1", (1,), mode=mode).vgprs[0][0] == result


def test_lanes_that_are_off_keep_their_registers_and_vote_zero():
    wave = run(
        "v_mov_b32_e32 v0, 1; v_cmp_eq_u32_e64 s[0:1], v1, v1; v_readfirstlane_b32 s2, v1", (range(64),), lanes=6
    )
    assert (wave.vgprs[0][:4].tolist(), wave.sgprs[:3]) == ([0xAAAABBBB, 1, 1, 0xAAAABBBB], [6, 0, 1])


@pytest.mark.parametrize(
    ("code", "first"),
    [
        ("v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf", [0xAAAABBBB, 0, 1, 2, 3]),
        ("v_add_u32_dpp v0, v1, v1 row_shl:15 row_mask:0xf bank_mask:0x1 bound_ctrl:1", [15, 1, 2, 3, 0xAAAABBBB]),
        ("v_mov_b32_dpp v0, v1 quad_perm:[3,2,1,1] row_mask:0xf bank_mask:0xf", [3, 2, 1, 1, 7]),
        ("ds_bpermute_b32 v0, v1, v1 offset:8", [2, 2, 2, 2, 3]),
        ('ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,"10ppi")', [17, 16, 19, 18, 21]),
    ],
)
def test_across_lanes(code, first):
    assert run(code, (range(64),)).vgprs[0][:5].tolist() == first


DIVIDE = (
    "v_div_scale_f32 v3, s[4:5], v2, v2, v1; v_rcp_f32_e32 v4, v3; v_fma_f32 v5, -v3, v4, 1.0; v_fmac_f32_e32 v4, v5, v4;"
    " v_div_scale_f32 v5, vcc, v1, v2, v1; v_mul_f32_e32 v6, v5, v4; v_fma_f32 v7, -v3, v6, v5;"
    " v_fmac_f32_e32 v6, v7, v4; v_fma_f32 v3, -v3, v6, v5; v_div_fmas_f32 v3, v3, v4, v6; v_div_fixup_f32 v0, v3, v2, v1"
)


def test_newton_steps_between_the_three_instructions_divide_exactly():
    for operands in np.random.default_rng(1).integers(0, 1 << 32, (100, 2, 64), np.uint32):
        with np.errstate(all="ignore"):
            exact = np.divide(*operands.view(np.float32))
        found = run(DIVIDE, operands).vgprs[0]
        assert (found == exact.view(np.uint32))[~np.isnan(exact)].all()


def test_a_relative_move_of_a_pair_counts_words():
    assert run("s_mov_b32 m0, 2; s_movrels_b64 s[0:1], s[2:3]", (1, 2, 3, 4, 5)).sgprs[:2] == [4, 5]


@pytest.mark.parametrize(
    ("text", "named"),
    [("v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", "v_mfma_f32_4x4x1f32"), ("v_add_f32_e64 v0, v1, v2 odd:1", "odd")],
)
def test_what_it_lacks_is_named(text, named):
    with pytest.raises(Unsupported, match=named):
        decode(text, GFX9)


WORDS = sorted({word for code, *_ in VECTOR for word in code.replace(";", "").split()[1:]} | {"off", "s[0:3],", "exec"})
MNEMONICS = sorted({code.split()[0] for code, *_ in VECTOR} | {"s_load_dword", "global_atomic_add", "s_add_u32"})


@given(st.sampled_from(MNEMONICS), st.lists(st.sampled_from(WORDS), max_size=6))
def test_any_operands_run_or_are_refused(mnemonic, words):
    with contextlib.suppress(Stop):
        wave = run(" ".join([mnemonic, *words]))
        assert all(0 <= one.min() <= one.max() < 1 << 32 for one in wave.vgprs[:8])
