"""What a process does that owns one context on a GPU: it runs kernels for whoever connects.

It greets each client with its process id, or with the `Reply` that says why it has no context.
With no arguments it only prints what GPUs there are, as JSON.
"""

from __future__ import annotations

import importlib
import json
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType

from oracles.gpus.messages import LAUNCHING, Reply

_LAUNCHES = 5000  # Whether the driver leaks over many loads is not known; a new process bounds it.
_IDLE_SECONDS = 120
_GRACE_SECONDS = 60
# CUDA and HIP number their errors alike. Any other may have ruined the context.
_HARMLESS = (0, 1, 2, 209, 218, 222, 500, 701)


def _serve(listener: socket.socket, index: int, calls: ModuleType) -> None:
    try:
        device, path = calls.Device(index), Path(listener.getsockname())
    except calls.ERRORS as error:
        with Connection(listener.accept()[0].detach()) as client:
            listener.close()
            client.send(Reply(status=error.status, message=str(error)))
        return
    listener.settimeout(0.5)
    launches, last_used = 0, time.monotonic()
    while launches < _LAUNCHES and path.exists() and time.monotonic() < last_used + _IDLE_SECONDS:
        with suppress(TimeoutError, EOFError, ConnectionError), Connection(listener.accept()[0].detach()) as client:
            client.send(os.getpid())
            while launches < _LAUNCHES:  # Or until the client hangs up.
                request = client.recv()
                # The client kills this process if the kernel hangs. Should the client be gone, the alarm does.
                signal.alarm(int(request.seconds) + _GRACE_SECONDS)
                try:
                    reply = device.run(request, lambda: client.send(LAUNCHING))
                finally:
                    signal.alarm(0)
                launches = launches + 1 if reply.status in _HARMLESS else _LAUNCHES
                last_used = time.monotonic()
                if launches >= _LAUNCHES:
                    listener.close()  # Before the reply, so that the next client starts a new server.
                client.send(reply)


def main(module: str, library: str) -> None:
    """`module` makes all the calls to `library`, and has `describe`, `Device` and `ERRORS`."""
    if len(sys.argv) > 1:
        _serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), importlib.import_module(module))
        os._exit(0)  # Unloading modules from a ruined context would only print errors.
    try:
        calls = importlib.import_module(module)
    except ImportError as error:
        print(json.dumps({"missing": f"{library} does not import ({str(error).strip().splitlines()[0]})"}))
    else:
        print(json.dumps(calls.describe()))
