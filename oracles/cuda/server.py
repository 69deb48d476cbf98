"""The process that owns one CUDA context."""

from oracles.gpus.serving import main

if __name__ == "__main__":
    main("oracles.cuda.device", "CuPy")
