"""Targets, the compilers under test and the tools that validate their output."""
