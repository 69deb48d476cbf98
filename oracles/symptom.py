"""A failure as a record. Code decides by its fields; its signature is made from them, for people."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

COMPILER = "backend"  # The oracle that only watches the compiler end.
HARDWARE_ONLY = "on the GPU only"


class Stage(StrEnum):
    """The steps of a pipeline, in order. The first two leave IR, and name the oracle that runs that IR."""

    PASSES = "passes"
    LOWERING = "lowering"  # The backend's own passes on IR.
    BACKEND = "backend"
    OUTPUT = "output"  # Validators read it.
    RUN = "run"  # An executor runs it.


class Kind(StrEnum):
    # Wrong code.
    WRONG_BYTES = "wrong bytes"
    POISON = "poison"
    MISALIGNED = "misaligned"
    WRONG_SPACE = "wrong address space"
    ENDLESS = "never ends"
    LOST_ORDERING = "lost ordering"  # Of an atomic access or a fence.
    LOST_CONVERGENCE = "lost convergence"
    FAULT = "fault"  # Any other fault or undefined behaviour.
    # The compiler fails.
    ERROR = "error"  # With a message.
    SIGNAL = "signal"  # Without one.
    TIMEOUT = "timeout"
    # Invalid output.
    REJECTED = "rejected"  # The diagnostic is a tool's complaint.
    TOOL_CRASH = "tool crash"  # The tool that reads the output dies on it.
    BROKEN_RULE = "broken rule"


READ_OFF_THE_TEXT = (Kind.LOST_ORDERING, Kind.LOST_CONVERGENCE)  # No run shows these, so there are no actual bytes.
AFTER = {Stage.PASSES: "after the passes", Stage.LOWERING: "after the backend's IR passes"}


@dataclass(frozen=True)
class Symptom:
    kind: Kind
    stage: Stage
    oracle: str = field(compare=False)  # The one that saw it. A failure is the same on every executor.
    diagnostic: str  # What went wrong, without addresses, names or other things that vary.
    place: str = ""  # The pass that was running, or the instruction that a validator rejects.
    is_hardware_only: bool = False  # A model of the ISA runs the same output correctly.
    assembler: str = ""  # Of such a failure, if it was run again with this assembler at -O0.
    needs_optimizing: bool = False  # That run was right.

    @property
    def ir_stage(self) -> Stage | None:
        """The stage after which the IR itself is wrong, if that is the failure."""
        return self.stage if self.stage in AFTER and self.oracle == self.stage else None

    @property
    def signature(self) -> str:
        text = self.diagnostic
        if self.kind in (Kind.REJECTED, Kind.TOOL_CRASH):
            text = f"{self.oracle}: {text}"
        if self.ir_stage:
            text += f" {AFTER[self.ir_stage]}"
        if self.is_hardware_only:
            text += f" {HARDWARE_ONLY}"
        if self.assembler:
            text += f", {'and right' if self.needs_optimizing else 'even'} at {self.assembler} -O0"
        return f"{text} [{self.place}]" if self.place else text
