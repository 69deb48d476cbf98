"""The process that owns one HIP device."""

from oracles.gpus.serving import main

if __name__ == "__main__":
    main("oracles.hip.device", "hip-python")
