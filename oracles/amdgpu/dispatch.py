"""Starts a kernel as hardware does, from its descriptor and its metadata."""

from __future__ import annotations

import struct
from collections.abc import Iterator

import numpy as np

from oracles.amdgpu.addressing import SCRATCH_DESCRIPTOR
from oracles.amdgpu.linking import Linker
from oracles.amdgpu.listing import Listing, Metadata
from oracles.amdgpu.memory import PRIVATE_APERTURE, SHARED_APERTURE, Bytes, Global, Layout, Lds, Scratch
from oracles.amdgpu.processors import Processor, generation_of
from oracles.amdgpu.registers import AGPR, TTMP, VCC, VGPRS, Registers
from oracles.amdgpu.wave import WORD, Device, Wave
from oracles.buffers import BUFFER_ALIGNMENT, Buffer, Buffers
from oracles.emulation.stops import Fault, Unsupported
from oracles.executor import Job
from oracles.geometry import Geometry
from warpsmith import limits
from warpsmith.shapes import AXES, coordinate

_SCRATCH_BASE, _SCRATCH_OF_A_WAVE = 0x6000_FFFF_0000, 0x2_0000  # The sum carries into the high word.
_REQUIRED = {"float_round_mode_32": 0, "float_round_mode_16_64": 0, "ieee_mode": 1, "dx10_clamp": 1, "fp16_overflow": 0}
_ON_BY_DEFAULT = "ieee_mode", "dx10_clamp", "system_sgpr_workgroup_id_x"


def _words(address: int) -> list[int]:
    return [address & WORD, address >> 32]


def _registers(first: int, end: int, *, is_vector: bool) -> int:
    """As a set."""
    return Registers(is_vector, first, max(end - first, 0)).bits()


class Dispatch:
    """All about a launch that is the same in each way of running it."""

    def __init__(self, listing: Listing, job: Job) -> None:
        self.listing, self.job, self.geometry = listing, job, Geometry(job.launch)
        name = next((one for one in (job.kernel, f".L{job.kernel}") if one in listing.descriptors), None)
        generation = generation_of(listing.processor)
        if name is None or name not in listing.labels or generation is None:
            raise Unsupported(f"it has no HSA kernel {job.kernel[:60]} for a processor that is emulated")
        self._directives, self._values = listing.descriptors[name], dict[str, int]()
        self.processor = Processor(listing.processor, generation, 32 if self._field("wavefront_size32") else 64)
        if other := next((field for field, value in _REQUIRED.items() if self._field(field) != value), None):
            raise Unsupported(f"only the usual .amdhsa_{other} is implemented")
        self.entry, self.layout = listing.labels[name], Layout()
        self.linker = Linker(listing, self.layout)
        self._images = self.linker.images()
        self._lds_size = self._field("group_segment_fixed_size") + job.launch.shared
        self._place_arguments(listing.metadata(job.kernel))
        self._user_sgprs = list(self._preloaded())
        self._undeclared = self._undeclared_registers()

    def _field(self, name: str) -> int:
        if name not in self._values:
            default = "1" if name in _ON_BY_DEFAULT else "0"
            self._values[name] = self.listing.value(self._directives.get(name, default), {})
        return self._values[name]

    def _place_arguments(self, metadata: Metadata) -> None:
        job = self.job
        if job.launch.block > metadata.most_threads:
            raise Unsupported("the block is larger than its metadata allows")
        self.buffers, self._addresses = {}, []
        for at, one in enumerate(job.arguments):
            if one.is_buffer and one.space == "shared":
                self._addresses.append(self._lds_size + -self._lds_size % BUFFER_ALIGNMENT)
                self._lds_size = self._addresses[-1] + len(one.data)
            elif one.is_buffer:
                self.buffers[at] = self.layout.reserve(at, len(one.data), BUFFER_ALIGNMENT)
                self._addresses.append(self.buffers[at].address)
            else:
                self._addresses.append(0)
        if (
            not 0 <= self._lds_size <= limits.MEMORY_BYTES
            or not 0 <= self._field("kernarg_size") <= limits.MEMORY_BYTES
        ):
            raise Unsupported("its LDS or its arguments are larger than the limit")
        self._images += [(region, job.arguments[at].linked(self._addresses)) for at, region in self.buffers.items()]
        self._arguments = self._argument_bytes(metadata)
        self.argument_offsets = [slot.offset for slot in metadata.parameters]
        self.kernarg = self.layout.reserve("the arguments", len(self._arguments), 64, is_writable=False)
        self._images.append((self.kernarg, self._arguments))

    def _argument_bytes(self, metadata: Metadata) -> bytes:
        values = [
            address.to_bytes(8, "little") if one.is_buffer else one.linked(self._addresses)
            for one, address in zip(self.job.arguments[: self.job.parameter_count], self._addresses, strict=False)
        ]
        if len(metadata.parameters) != len(values):
            raise Fault(f"the kernel declares {len(metadata.parameters)} parameters for {len(values)} arguments")
        hidden = self._hidden_arguments()
        values += [hidden.get(slot.kind.removeprefix("hidden_"), 0).to_bytes(8, "little") for slot in metadata.hidden]
        data = bytearray(b"\xa5" * self._field("kernarg_size"))
        for slot, value in zip(metadata.parameters + metadata.hidden, values, strict=True):
            given = value[: slot.size]
            data[slot.offset : slot.offset + len(given)] = given
        return bytes(data)

    def _hidden_arguments(self) -> dict[str, int]:
        """Those that are not zero."""
        launch = self.job.launch
        return {
            **{f"block_count_{axis}": count for axis, count in zip(AXES, launch.grid_shape, strict=True)},
            **{f"group_size_{axis}": size for axis, size in zip(AXES, launch.block_shape, strict=True)},
            "grid_dims": self.geometry.dimensions(),
            "dynamic_lds_size": launch.shared,
            "shared_base": SHARED_APERTURE,
            "private_base": PRIVATE_APERTURE,
        }

    def _placed(self, name: str, data: bytes) -> list[int]:
        self._images.append((self.layout.reserve(name, len(data), 64, is_writable=False), data))
        return _words(self._images[-1][0].address)

    def _preloaded(self) -> Iterator[int]:
        """The user SGPRs, in order."""
        geometry, stack = self.geometry, self._field("private_segment_fixed_size")
        if self._field("user_sgpr_private_segment_buffer"):
            low, high = _words(_SCRATCH_BASE)
            yield from (low, high | SCRATCH_DESCRIPTOR[0], *SCRATCH_DESCRIPTOR[1:])
        if self._field("user_sgpr_dispatch_ptr"):
            sizes = *self.job.launch.block_shape, *map(geometry.thread_count, range(3)), stack & WORD, self._lds_size
            packet = struct.pack("<2x4H2x5I8xQ16x", geometry.dimensions(), *sizes, self.kernarg.address)
            yield from self._placed("the dispatch packet", packet)
        if self._field("user_sgpr_queue_ptr"):
            yield from self._placed("the queue", struct.pack("<64x2I184x", SHARED_APERTURE, PRIVATE_APERTURE))
        rest = {
            "kernarg_segment_ptr": _words(self.kernarg.address),
            "dispatch_id": [1, 0],
            "flat_scratch_init": _words(_SCRATCH_BASE),
            "private_segment_size": [stack & WORD],
        }
        yield from (word for name, words in rest.items() if self._field(f"user_sgpr_{name}") for word in words)
        start, count = (self._field(f"user_sgpr_kernarg_preload_{part}") % 512 for part in ("offset", "length"))
        yield from struct.unpack_from(f"<{count}I", self._arguments + bytes(4096), 4 * start)

    def _undeclared_registers(self) -> int:
        """From gfx10 on, a wave has all the SGPRs."""
        total = min(max(self._field("next_free_vgpr"), 1), VGPRS)
        if self.processor.generation > 9:
            return _registers(total, VGPRS, is_vector=True)
        first_agpr, sgprs = max(self._field("accum_offset"), 0), min(max(self._field("next_free_sgpr"), 0), VCC)
        return (
            _registers(min(total, first_agpr, AGPR), AGPR, is_vector=True)
            | _registers(min(AGPR + max(total - first_agpr, 0), VGPRS), VGPRS, is_vector=True)
            | _registers(sgprs, VCC, is_vector=False)
        )

    def device(self, way: int) -> Device:
        memory = Global(self.layout, way)
        for region, data in self._images:
            memory.contents(region)[:] = np.frombuffer(data, np.uint8)
        return Device(memory, way, Bytes(memory.bytes.copy()) if way else memory)

    def block(self, device: Device, number: int) -> list[Wave]:
        lds, size, threads = Lds(self._lds_size, device.way), self.processor.lanes, self.job.launch.block
        for one, address in zip(self.job.arguments, self._addresses, strict=True):
            if one.is_buffer and one.space == "shared":
                lds.bytes[address : address + len(one.data)] = np.frombuffer(one.linked(self._addresses), np.uint8)
        stack, is_dynamic = max(self._field("private_segment_fixed_size"), 0), bool(self._field("uses_dynamic_stack"))
        waves = []
        for first in range(0, threads, size):
            waves.append(
                Wave(device, lds, Scratch(stack, is_dynamic, size, device.way), size, number * threads + first)
            )
            self._start(waves[-1], number, first)
        return waves

    def _start(self, wave: Wave, block: int, first: int) -> None:
        launch, sgprs = self.job.launch, wave.sgprs
        ids = [int(coordinate(block, launch.grid_shape, axis)) for axis in range(3)]
        system = [one for one, axis in zip(ids, AXES, strict=True) if self._field(f"system_sgpr_workgroup_id_{axis}")]
        if self._field("system_sgpr_workgroup_info"):
            system.append((first == 0) << 31 | -(-launch.block // wave.size))
        if self.processor.sets_up_scratch:
            wave.scratch_base = _SCRATCH_BASE + _SCRATCH_OF_A_WAVE
            system += [_SCRATCH_OF_A_WAVE] * bool(self._field("system_sgpr_private_segment_wavefront_offset"))
        if self.processor.generation >= 12:
            sgprs[TTMP + 7 : TTMP + 10] = ids[2] << 16 | ids[1], first // wave.size << 25, ids[0]
        else:
            start = min(max(self._field("user_sgpr_count"), len(self._user_sgprs)), 32)
            sgprs[start : start + len(system)] = system
        sgprs[: len(self._user_sgprs[:32])] = self._user_sgprs[:32]
        threads, axes = first + np.arange(wave.size), 1 + min(max(self._field("system_vgpr_workitem_id"), 0), 2)
        wave.set_exec((1 << min(wave.size, launch.block - first)) - 1)
        packed = sum(coordinate(threads, launch.block_shape, axis) << 10 * axis for axis in range(axes))
        wave.vgprs[0] = np.where(wave.active, packed, wave.vgprs[0])
        wave.mode = self._field("float_denorm_mode_32") << 4 | self._field("float_denorm_mode_16_64") << 6
        wave.mode |= 0x300 * (self.processor.generation < 12)  # IEEE mode, and NaNs clamp to zero.
        if self.processor.generation == 9:
            wave.most_counted = 15, 15, 63
        wave.undeclared = self._undeclared
        wave.guard()

    def contents(self, device: Device, lds: Lds) -> Buffers:
        """After a run. A buffer in LDS is that of the block given."""

        def of(at: int, size: int) -> bytes:
            if at in self.buffers:
                return device.memory.contents(self.buffers[at]).tobytes()
            return lds.bytes[self._addresses[at] :][:size].tobytes()

        pairs = enumerate(self.job.arguments)
        return tuple(Buffer.known(of(at, len(one.data))) if one.is_buffer else None for at, one in pairs)
