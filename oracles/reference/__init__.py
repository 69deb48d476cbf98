"""The reference interpreter: what the LangRef says a kernel computes, and what it leaves open."""

from oracles.reference.launch import Expectation, interpret
from oracles.reference.stops import AlwaysUndefined, Indeterminate, Misaligned, OverLimit, Stop, Undefined

Blunder = AlwaysUndefined  # Its first name, which the API keeps.

__all__ = [
    "AlwaysUndefined",
    "Blunder",
    "Expectation",
    "Indeterminate",
    "Misaligned",
    "OverLimit",
    "Stop",
    "Undefined",
    "interpret",
]
