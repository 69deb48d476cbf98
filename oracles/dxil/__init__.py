"""DXIL, which is LLVM IR with calls of `dx.op.*`: reading it, validating it and running it."""
