"""AMDGPU's assembly as a backend's output."""

from __future__ import annotations

import re
from collections.abc import Sequence

from oracles.amdgpu.instructions import is_implemented
from oracles.artifact import Artifact, Language

_MNEMONIC = re.compile(r"(?m)(?:^\t|:: )([a-z]+_\w+)(?=\s|$)")


class Assembly(Language):
    def forms(self, artifact: Artifact) -> Sequence[str]:
        return _MNEMONIC.findall(artifact.text)

    def is_modelled(self, form: str) -> bool:
        return is_implemented(form)
