"""The PTX emulator. It follows the PTX ISA, and shares semantics with the reference only for inline PTX."""
