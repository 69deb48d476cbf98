"""Explains a finding to a maintainer: what is at fault, with which values, and at which line of the output."""
