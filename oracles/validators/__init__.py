"""One module for each validator. A target lists those that it has in `oracles/targets/`."""
