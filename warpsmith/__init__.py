"""The core that the generators, the oracles and the fuzzer share: IR, cases and compilers."""

__version__ = "0.1.0"
