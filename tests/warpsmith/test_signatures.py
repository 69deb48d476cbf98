"""A signature has the compiler's complaint, and nothing of the machine or the kernel that it came from."""

import pytest

from warpsmith.backends.diagnostics import Diagnostic, of_compiler
from warpsmith.backends.process import Exit

BROKEN = "PHI nodes cannot have token type!\nLLVM ERROR: Broken module found, compilation aborted!\n"


@pytest.mark.parametrize(
    ("errors", "signature"),
    [
        (f"/usr/bin/opt-22: WARNING: failed to create target machine\n{BROKEN}", "PHI nodes cannot have token type!"),
        (f"warning: ignoring debug info\n{BROKEN}", "PHI nodes cannot have token type!"),
        (
            "PHI nodes cannot have token type!\nopt: f.cpp:1: bool f(): Assertion `!verifyFunction(*F)' failed.\n",
            "PHI nodes cannot have token type!",
        ),
        ("LLVM ERROR: instruction is not legal: G_ADD (in function: k)\n", "instruction is not legal: G_ADD"),
    ],
)
def test_what_surrounds_a_complaint_is_left_out(errors, signature):
    assert of_compiler(Exit(-6, errors=errors)) == Diagnostic(signature)
