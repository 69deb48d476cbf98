"""Which of a backend's lines and selection patterns kernels reach, and how to aim at those that a patch changes."""
