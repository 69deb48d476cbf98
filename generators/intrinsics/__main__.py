"""`python -m generators.intrinsics 22` writes the tables again, from the headers of llvm-22-dev."""

from __future__ import annotations

import itertools
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warpsmith.builds.package import find_package
from warpsmith.ir.types import FLOATS, I16, I32, I64, Type, VectorType, integer, mangled

Records = dict[str, Any]
_PREFIXES = {"nvptx": "nvvm"}
_BY_SUFFIX = {type_.suffix: type_ for type_ in FLOATS.values()}
_OVERLOADS: dict[str, list[Type]] = {
    "llvm_anyint_ty": [I16, I32, I64],
    "llvm_anyfloat_ty": [
        *(_BY_SUFFIX[suffix] for suffix in ("f16", "bf16", "f32", "f64")),
        *(VectorType(2, _BY_SUFFIX[suffix]) for suffix in ("f16", "bf16")),
    ],
}


def _number_type(record: Records, overloads: tuple[Type, ...]) -> Type | None:
    if record["!superclasses"][-1] == "LLVMMatchType":
        return overloads[record["Number"]] if record["Number"] < len(overloads) else None
    if not (match := re.fullmatch(r"(?:v(\d+))?(i\d+|b?f\d+)", record["VT"]["def"])):
        return None
    element = _BY_SUFFIX.get(match[2]) or integer(int(match[2][1:]))
    return VectorType(int(match[1]), element) if match[1] else element


def _rows(intrinsic: Records, records: Records) -> Iterator[str]:
    properties = [records[one["def"]] for one in intrinsic["IntrProperties"]]
    names = {one["!name"] for one in properties}
    if "IntrNoMem" not in names or names & {"IntrConvergent", "IntrHasSideEffects"} or len(intrinsic["RetTypes"]) != 1:
        return
    # TableGen counts the result as 0, and the operands from 1.
    spans = {one["ArgNo"]: "0..1" for one in properties if "ImmArg" in one["!superclasses"]}
    ranges = (one for one in properties if "Range" in one["!superclasses"] and one["ArgNo"] in spans)
    spans |= {one["ArgNo"]: f"{one['Lower']}..{one['Upper'] - 1}" for one in ranges}
    listed = [one["def"] for one in (*intrinsic["RetTypes"], *intrinsic["ParamTypes"])]
    name = intrinsic["LLVMName"] or "llvm." + intrinsic["!name"].removeprefix("int_").replace("_", ".")
    for overloads in itertools.product(*(_OVERLOADS[one] for one in listed if one in _OVERLOADS)):
        chosen = iter(overloads)
        types = [next(chosen) if one in _OVERLOADS else _number_type(records[one], overloads) for one in listed]
        if all(types):
            spelled = (f"{type_}={spans[at]}" if at in spans else str(type_) for at, type_ in enumerate(types))
            yield "\t".join([".".join([name, *map(mangled, overloads)]), *spelled]) + "\n"


def main(release: int) -> None:
    package = find_package(release)
    include = package.prefix / "include"
    command = [package.tool("llvm-tblgen"), "--dump-json", f"-I{include}", f"{include}/llvm/IR/Intrinsics.td"]
    records = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    intrinsics = [records[name] for name in records["!instanceof"]["Intrinsic"]]
    for target, prefix in _PREFIXES.items():
        rows = (row for one in intrinsics if one["TargetPrefix"] == prefix for row in _rows(one, records))
        Path(__file__).with_name(f"{target}.tsv").write_text("".join(sorted(rows)))


if __name__ == "__main__":
    main(int(sys.argv[1]))
