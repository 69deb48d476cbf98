"""Holds the emulator to real hardware: probes for each instruction form, and a record of a GPU's answers."""
