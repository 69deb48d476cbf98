"""`python -m generators.intrinsics 22` writes the tables again, from the headers of llvm-22-dev."""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from warpsmith.builds.package import find_package

Record = dict[str, Any]
_PREFIXES = {"nvptx": "nvvm", "amdgpu": "amdgcn", "spirv": "spv", "dxil": "dx"}
_OVERLOADS = {"iAny": "anyint", "fAny": "anyfloat", "vAny": "anyvector", "pAny": "anyptr", "Any": "any"}
_OTHERS = {"MetadataVT": "metadata", "isVoid": "..."}


def _type(record: Record, records: Record) -> str:
    kinds, name = record["!superclasses"], record["VT"]["def"]
    if "LLVMScalarOrSameVectorWidth" in kinds:
        types = (records[one] for one in records["!instanceof"]["LLVMType"])
        element = next(one for one in types if one["Sig"] == record["Sig"][2:])
        return f"${record['Number']}:{_type(element, records)}"
    if "LLVMMatchType" in kinds:
        return f"${record['Number']}{':element' if 'LLVMVectorElementType' in kinds else ''}"
    if name == "iPTR":
        return f"p{record['Sig'][1] if len(record['Sig']) > 1 else 0}"
    return str((_OVERLOADS | _OTHERS).get(name, name))


def _counted(words: Iterable[str]) -> str:
    runs = ((word, len(list(run))) for word, run in itertools.groupby(words))
    return " ".join(f"{word}*{count}" if count > 1 else word for word, count in runs)


def _row(intrinsic: Record, records: Record) -> str:
    properties = [records[one["def"]] for one in intrinsic["IntrProperties"]]
    names = {one["!name"] for one in properties}
    is_pure = "IntrNoMem" in names and not names & {"IntrConvergent", "IntrHasSideEffects"}
    # TableGen counts the result as 0, and the operands from 1.
    spans = {one["ArgNo"]: "=" for one in properties if "ImmArg" in one["!superclasses"]}
    ranges = (one for one in properties if "Range" in one["!superclasses"] and one["ArgNo"] in spans)
    spans |= {one["ArgNo"]: f"={one['Lower']}..{one['Upper'] - 1}" for one in ranges}
    results, operands = (
        [_type(records[one["def"]], records) for one in intrinsic[key]] for key in ("RetTypes", "ParamTypes")
    )
    operands = [type_ + spans.get(at, "") for at, type_ in enumerate(operands, 1)]
    name = intrinsic["LLVMName"] or "llvm." + intrinsic["!name"].removeprefix("int_").replace("_", ".")
    return f"{name}\t{'pure' if is_pure else 'effects'}\t{_counted(results) or '-'}\t{_counted(operands) or '-'}\n"


def main(release: int) -> None:
    package = find_package(release)
    include = package.prefix / "include"
    command = [package.tool("llvm-tblgen"), "--dump-json", f"-I{include}", f"{include}/llvm/IR/Intrinsics.td"]
    records = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    intrinsics = [records[name] for name in records["!instanceof"]["Intrinsic"]]
    for target, prefix in _PREFIXES.items():
        rows = (_row(one, records) for one in intrinsics if one["TargetPrefix"] == prefix)
        Path(__file__).with_name(f"{target}.tsv").write_text("".join(sorted(rows)))


if __name__ == "__main__":
    main(int(sys.argv[1]))
