"""Generates well-defined kernels. `generators.strategies` has the Hypothesis strategies."""
