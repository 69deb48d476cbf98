"""Queries that say which kernels have the shape of a bug. docs/known-bugs.md describes their language."""
