"""What the emulators of all targets have in common. The reference uses it only for inline PTX."""
