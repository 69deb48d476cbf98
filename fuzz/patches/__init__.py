"""Tests a patch to LLVM: reads its diff, builds both sides, aims at its lines, and says which of them ran."""
