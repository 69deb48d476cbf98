"""What the emulators of all targets have in common. The reference uses none of it."""
