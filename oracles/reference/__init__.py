"""The reference interpreter: what the LangRef says a kernel computes, and what it leaves open."""

from oracles.reference.launch import Expectation, interpret
from oracles.reference.stops import Blunder, Indeterminate, Misaligned, Stop, Undefined

__all__ = ["Blunder", "Expectation", "Indeterminate", "Misaligned", "Stop", "Undefined", "interpret"]
