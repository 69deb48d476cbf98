"""How much of a kernel a verdict rests on."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Checked:
    """Of the runs that were compared, all together. Blocks and stores are those of the IR."""

    sets: int = 0  # Of inputs.
    blocks_reached: int = 0
    blocks: int = 0
    stores_reached: int = 0
    stores: int = 0
    bytes_compared: int = 0  # Of those that it stored in buffers or returned. The other bytes must stay as they are.
    bytes_changed: int = 0  # Those among them that would differ without the store.
    bits_open: int = 0  # Stored or returned, but free to be anything.
    messages_compared: int = 0  # Calls of printf.
    executor: str = ""
    shares_semantics: bool = False  # The reference ran inline assembly with the emulator's own code.
