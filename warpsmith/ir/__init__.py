"""LLVM IR: an immutable model, a printer for each release's dialect and a parser for real text."""
