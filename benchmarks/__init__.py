"""Measurements of Warpsmith. Run each with `python -m benchmarks.NAME` from a checkout."""
