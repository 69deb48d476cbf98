"""Branches, calls, barriers, waits and the MODE register."""

from __future__ import annotations

import re
from collections.abc import Callable

from oracles.amdgpu.decoding import INSTRUCTIONS, PAUSE, Instruction, Jump, Pause, Run
from oracles.amdgpu.memory import PRIVATE_APERTURE, SHARED_APERTURE
from oracles.amdgpu.operands import integer
from oracles.amdgpu.registers import M0, VCC
from oracles.amdgpu.wave import LDS_ACCESSES, SCALAR_LOADS, VECTOR_LOADS, Wave
from oracles.emulation.stops import Fault, Unsupported

row = INSTRUCTIONS.row
_DENORMAL_BITS = 0xF0  # Of MODE. The others must keep the values that they start with.
_CONDITIONS: dict[str, Callable[[Wave], bool]] = {
    "scc0": lambda wave: not wave.scc,
    "scc1": lambda wave: wave.scc,
    "vccz": lambda wave: not wave.mask_at(VCC),
    "vccnz": lambda wave: bool(wave.mask_at(VCC)),
    "execz": lambda wave: not len(wave.lanes),
    "execnz": lambda wave: bool(len(wave.lanes)),
}
_QUEUES = {
    **dict.fromkeys(("vmcnt", "loadcnt"), (VECTOR_LOADS,)),
    "lgkmcnt": (SCALAR_LOADS, LDS_ACCESSES),
    "kmcnt": (SCALAR_LOADS,),
    "dscnt": (LDS_ACCESSES,),
    **dict.fromkeys(("expcnt", "vscnt", "storecnt", "samplecnt", "bvhcnt"), ()),  # No register waits for these.
}
_ANY_COUNTER = "|".join(_QUEUES)


@row(
    r"[sv]_nop|s_(?:clause|delay_alu|wait_alu|waitcnt_depctr|sleep|setprio|code_end|(?:inc|dec)perflevel|ttracedata)"
    r"|s_(?:set_inst_prefetch_distance|inst_prefetch|prefetch_\w+|icache_inv|dcache_(?:inv|wb)(?:_vol)?)"
)
def _hint(one: Instruction) -> Run:
    """These only take time, so a missing wait state goes unseen."""
    one.modifiers.clear()
    one.uses = 0
    return lambda wave: None


@row(r"s_sendmsg")
def _message(one: Instruction) -> Run:
    if one.take(1) != ["sendmsg(MSG_DEALLOC_VGPRS)"]:
        raise Unsupported("s_sendmsg is not implemented")
    return lambda wave: None


@row(r"s_branch")
def _branch(one: Instruction) -> Run:
    jump = Jump(one.take(1)[0])
    return lambda wave: jump


@row(rf"s_cbranch_({'|'.join(_CONDITIONS)})")
def _branch_if(one: Instruction, condition: str) -> Run:
    jump, holds, tested = Jump(one.take(1)[0]), _CONDITIONS[condition], condition.rstrip("nz01")
    if tested == "scc":
        one.reads.append(("scc", "u1"))
    else:
        one.note(one.reads, tested if one.processor.lanes == 64 else f"{tested}_lo", one.mask_type)
    return lambda wave: jump if holds(wave) else None


@row(r"s_(get|set|swap)pc_b64")
def _program_counter(one: Instruction, name: str) -> Run:
    """The linker has added the next instruction's address as two more operands, its low and its high word."""
    if name == "set":
        read = one.scalar(one.take(1)[0], "u64")
        return lambda wave: Jump(read(wave))
    target, *sources, low, high = one.take(3 if name == "get" else 4)
    write, after = one.scalar_result(target, "u64"), integer(low) | integer(high) << 32
    if name == "get":
        return lambda wave: write(wave, after)
    callee = one.scalar(sources[0], "u64")

    def call(wave: Wave) -> Jump:
        jump = Jump(callee(wave))
        write(wave, after)
        return jump

    return call


@row(r"s_endpgm")
def _end(one: Instruction) -> Run:
    def run(wave: Wave) -> Pause:
        wave.has_ended = True
        return PAUSE

    return run


@row(r"s_trap|s_sethalt")
def _trap(one: Instruction) -> Run:
    is_for_debugger = one.name == "s_trap" and one.take(1) == ["3"]

    def run(wave: Wave) -> None:
        if not is_for_debugger:
            raise Fault("it traps")

    return run


@row(r"s_barrier(|_signal|_wait)")
def _barrier(one: Instruction, part: str) -> Run:
    """A wave is taken to arrive when it waits."""
    if one.operands != (["-1"] if part else []):
        raise Unsupported("named barriers are not implemented")

    def run(wave: Wave) -> Pause:
        wave.is_at_barrier = True
        return PAUSE

    return (lambda wave: None) if part == "_signal" else run


def _waiting(counts: dict[str, int]) -> Run:
    pairs = [(queue, left) for counter, left in counts.items() for queue in _QUEUES[counter]]

    def run(wave: Wave) -> None:
        for queue, left in pairs:
            wave.wait(queue, left)

    return run


@row(r"s_waitcnt")
def _wait(one: Instruction) -> Run:
    matches = [re.fullmatch(rf"({_ANY_COUNTER})\((\d{{1,2}})\)", text) for text in (*one.operands, *one.modifiers)]
    if not all(matches):
        raise Unsupported("s_waitcnt is not implemented with a plain number")
    one.modifiers.clear()
    return _waiting({match[1]: int(match[2]) for match in matches if match})


@row(rf"s_wait(?:cnt)?_({_ANY_COUNTER})(_dscnt|)")
def _wait_for(one: Instruction, counter: str, also_lds: str) -> Run:
    number = integer(one.take(1, 2)[-1])
    return _waiting({counter: number >> 8 & 0x3F, "dscnt": number & 0x3F} if also_lds else {counter: number})


def _field(text: str) -> tuple[str, int, int]:
    """The name of a hardware register, and the start and the mask of some of its bits."""
    if not (match := re.fullmatch(r"hwreg\(HW_REG_(?:WAVE_)?(MODE|SH_MEM_BASES)(?:, (\d\d?), (\d\d?))?\)", text)):
        raise Unsupported(f"{text[:40]} is not implemented")
    return match[1], int(match[2] or 0), (1 << int(match[3] or 32)) - 1


def _set_mode(wave: Wave, start: int, mask: int, bits: int) -> None:
    mode = wave.mode & ~(mask << start) | (bits & mask) << start
    if (mode ^ wave.mode) & ~_DENORMAL_BITS:
        raise Unsupported("of the MODE register, only the handling of subnormals is implemented")
    wave.mode = mode


@row(r"s_getreg_b32")
def _get_register(one: Instruction) -> Run:
    target, source = one.take(2)
    (name, start, mask), write = _field(source), one.scalar_result(target)
    bases = SHARED_APERTURE | PRIVATE_APERTURE >> 16
    return lambda wave: write(wave, (wave.mode if name == "MODE" else bases) >> start & mask)


@row(r"s_setreg(?:_imm32)?_b32")
def _set_register(one: Instruction) -> Run:
    target, source = one.take(2)
    (name, start, mask), read = _field(target), one.scalar(source)
    if name != "MODE":
        raise Unsupported(f"writing {name} is not implemented")
    return lambda wave: _set_mode(wave, start, mask, read(wave))


@row(r"s_(round|denorm)_mode")
def _set_part_of_mode(one: Instruction, part: str) -> Run:
    bits = integer(one.take(1)[0])
    return lambda wave: _set_mode(wave, 4 if part == "denorm" else 0, 0xF, bits)


@row(r"s_set_gpr_idx_on")
def _index(one: Instruction) -> Run:
    source, operands = one.take(2)
    if not (match := re.fullmatch(r"gpr_idx\((SRC0|DST)\)", operands)):
        raise Unsupported(f"{operands[:40]} is not implemented")
    read, indexed = one.scalar(source), match[1]
    enables = 0x1000 if indexed == "SRC0" else 0x8000

    def run(wave: Wave) -> None:
        wave.sgprs[M0] = wave.sgprs[M0] & ~0xF0FF | enables | read(wave) & 0xFF
        wave.indexing = indexed
        wave.guard()

    return run


@row(r"s_set_gpr_idx_off")
def _stop_indexing(one: Instruction) -> Run:
    def run(wave: Wave) -> None:
        wave.indexing = ""
        wave.guard()

    return run
