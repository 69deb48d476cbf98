"""Which of LLVM's own options and features a file may set. A file is not trusted, so they are listed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from warpsmith.errors import UserError

# These decide whether a test compiles. None names a path, stops the backend early or permits other results.
_OPTIONS = (
    "amdhsa-code-object-version",
    "amdgpu-enable-lower-module-lds",
    "amdgpu-function-calls",
    "amdgpu-lower-module-lds-strategy",
    "avoid-spirv-capabilities",
    "global-isel-abort",
    "nvptx-lower-global-ctor-dtor",
    "spirv-ext",
    "spv-allow-unknown-intrinsics",
    "translator-compatibility-mode",
    "verify-machineinstrs",
)
_OPTION = re.compile(rf"--?((?:{'|'.join(_OPTIONS)})(?:=[\w+,.-]{{0,2000}})?)", re.ASCII)
_FEATURE = re.compile(r"[-+][a-z0-9][\w.-]{0,80}", re.ASCII)
_NO_FEATURES = ("+help", "+cpuhelp")


def allowed_option(word: str) -> str | None:
    """The option with one dash, if a file may set it."""
    return f"-{match[1]}" if (match := _OPTION.fullmatch(word)) else None


def is_feature(word: str) -> bool:
    return _FEATURE.fullmatch(word) is not None and word not in _NO_FEATURES


def read_options(words: Sequence[str] | None) -> tuple[str, ...] | None:
    for word in words or ():
        if not allowed_option(word):
            known = ", ".join(f"-{name}" for name in _OPTIONS)
            raise UserError(f"--backend-option takes one of {known}, not '{word[:60]}'; --llc-arg takes any other")
    return tuple(filter(None, map(allowed_option, words))) if words else None


def read_features(text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    features = tuple(filter(None, text.split(",")))
    for feature in features:
        if not is_feature(feature):
            raise UserError(f"--mattr takes features with a sign, such as +wavefrontsize64, not '{feature[:60]}'")
        if re.fullmatch(r"\+ptx\d+", feature):
            raise UserError(f"--mattr {feature}: give the PTX version with --ptx")
    return features
