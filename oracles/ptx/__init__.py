"""The PTX emulator. It follows the PTX ISA and shares no instruction semantics with the reference."""
