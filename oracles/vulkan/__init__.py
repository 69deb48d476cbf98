"""Runs SPIR-V: on a Vulkan device and, for a second opinion, read back into IR."""
