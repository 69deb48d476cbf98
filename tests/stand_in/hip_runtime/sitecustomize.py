"""Fills in the stub of libamdhip64.so, in each process that is started with this folder on its path."""

import os

if "STAND_IN_HIP" in os.environ:
    import hip_stub

    hip_stub.install()
