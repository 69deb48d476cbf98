"""Builds one backend from LLVM's source, against a packaged LLVM's libraries of the same release."""
