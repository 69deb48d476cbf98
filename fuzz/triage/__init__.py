"""From a failing kernel to a finding: minimizing it, and telling whether it is a bug already seen."""
