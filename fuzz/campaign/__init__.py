"""Fuzzing runs: their plan, their workers and the tally of what they saw."""
