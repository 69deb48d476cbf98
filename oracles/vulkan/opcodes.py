"""What each SPIR-V instruction that only computes means, as LLVM IR.

In a template, `{0}` is an operand with its type and `{v0}` without, `{t}` is the result's type, and `{r}` its name.
"""

from __future__ import annotations

_BINARY = {
    "IAdd": "add",
    "ISub": "sub",
    "IMul": "mul",
    "UDiv": "udiv",
    "SDiv": "sdiv",
    "UMod": "urem",
    "SRem": "srem",
    **{f"F{name}": f"f{name.lower()}" for name in ("Add", "Sub", "Mul", "Div", "Rem")},
    **{f"Bitwise{name}": name.lower() for name in ("And", "Or", "Xor")},
    "LogicalAnd": "and",
    "LogicalOr": "or",
    "LogicalEqual": "icmp eq",
    "LogicalNotEqual": "icmp ne",
    "IEqual": "icmp eq",
    "INotEqual": "icmp ne",
}
_ORDERS = {"GreaterThan": "gt", "GreaterThanEqual": "ge", "LessThan": "lt", "LessThanEqual": "le"}
_BINARY |= {f"{sign}{name}": f"icmp {sign.lower()}{order}" for sign in "US" for name, order in _ORDERS.items()}
_BINARY |= {
    f"F{nan}{name}": f"fcmp {nan[0].lower()}{order}"
    for nan in ("Ord", "Unord")
    for name, order in (_ORDERS | {"Equal": "eq", "NotEqual": "ne"}).items()
}
_CASTS = {"ConvertFToU": "fptoui", "ConvertFToS": "fptosi", "ConvertUToF": "uitofp", "ConvertSToF": "sitofp"}
_UNARY_CALLS = {
    "FAbs": "fabs",
    "Floor": "floor",
    "Ceil": "ceil",
    "Trunc": "trunc",
    "Round": "round",
    "RoundEven": "roundeven",
    "Sqrt": "sqrt",
    "BitReverse": "bitreverse",
    "BitCount": "ctpop",
    "FindILsb": "spv.firstbitlow",
    "FindSMsb": "spv.firstbitshigh",
    "Fract": "spv.frac",
    "IsInf": "spv.isinf",
    "Any": "vector.reduce.or",
    "All": "vector.reduce.and",
}
_BINARY_CALLS = {
    **{f"{sign}{end}": f"{sign}{end}".lower() for sign in "US" for end in ("Min", "Max")},
    **{f"{kind}{end}": f"{end.lower()}num" for kind in "FN" for end in ("Min", "Max")},
}
_ATOMICS = {"IAdd": "add", "ISub": "sub", "SMin": "min", "SMax": "max", "Exchange": "xchg"}
_ATOMICS |= {name: name.lower() for name in ("And", "Or", "Xor", "UMin", "UMax")}
# The first operand of each is the scope.
_ACROSS_A_WAVE = {"IAdd": "reduce.sum", "SMin": "reduce.min", "SMax": "reduce.max", "Any": "any", "All": "all"}
_ACROSS_A_WAVE |= {"UMin": "reduce.umin", "UMax": "reduce.umax", "Ballot": "ballot"}

# By the opcode without `Op`, or by the name in GLSL.std.450.
TEMPLATES = {
    **{name: f"{{r}} = {op} {{0}}, {{v1}}" for name, op in _BINARY.items()},
    **{name: f"{{r}} = {op} {{0}} to {{t}}" for name, op in (_CASTS | {"Bitcast": "bitcast"}).items()},
    **{name: f"{{r}} = call {{t}} @llvm.{callee}({{0}})" for name, callee in _UNARY_CALLS.items()},
    **{name: f"{{r}} = call {{t}} @llvm.{callee}({{0}}, {{1}})" for name, callee in _BINARY_CALLS.items()},
    "CopyObject": "{r} = select i1 true, {0}, {0}",
    "Select": "{r} = select {0}, {1}, {2}",
    "SNegate": "{r} = sub {t} zeroinitializer, {v0}",
    "FNegate": "{r} = fneg {0}",
    "Not": "{r}.0 = sub {t} zeroinitializer, {v0}\n{r} = sub {t} {r}.0, {one}",
    "LogicalNot": "{r} = icmp eq {0}, zeroinitializer",
    "IsNan": "{r} = fcmp uno {0}, {v0}",
    "SAbs": "{r} = call {t} @llvm.abs({0}, i1 false)",
    "Fma": "{r} = call {t} @llvm.fma({0}, {1}, {2})",
    "FindUMsb": "{r}.0 = call {t} @llvm.ctlz({0}, i1 false)\n{r}.1 = sub {t} {bits}, {r}.0\n{r} = sub {t} {r}.1, {one}",
    "SSign": "{r} = call {t} @llvm.scmp({0}, {t} zeroinitializer)",
    "FSign": "{r}.0 = call {signs} @llvm.spv.sign({0})\n{r} = sitofp {signs} {r}.0 to {t}",
    "Step": "{r} = call {t} @llvm.spv.step({0}, {1})",
    **{
        f"{kind}Clamp": f"{{r}} = call {{t}} @llvm.spv.{own}clamp({{0}}, {{1}}, {{2}})"
        for kind, own in zip("SUFN", "sunn", strict=True)
    },
    # LLVM has no intrinsic of its own for a field of bits.
    **{
        f"BitField{sign}Extract": f"{{r}} = call {{t}} @llvm.amdgcn.{sign.lower()}bfe({{0}}, {{1}}, {{2}})"
        for sign in "SU"
    },
    "VectorExtractDynamic": "{r} = extractelement {0}, {1}",
    "VectorInsertDynamic": "{r} = insertelement {0}, {1}, {2}",
    "Load": "{r} = load {t}, {0}, align 1",
    "Store": "store {1}, {0}, align 1",
    "Return": "ret void",
    "ReturnValue": "ret {0}",
    "Unreachable": "unreachable",
    "Branch": "br label {v0}",
    "BranchConditional": "br {0}, label {v1}, label {v2}",
    "ControlBarrier": "call void @llvm.spv.group.memory.barrier.with.group.sync()",
    **{f"Atomic{name}": f"{{r}} = atomicrmw {op} {{0}}, {{3}} monotonic" for name, op in _ATOMICS.items()},
    "AtomicCompareExchange": (
        "{r}.0 = cmpxchg {0}, {5}, {4} monotonic monotonic\n{r} = extractvalue {{{t}, i1}} {r}.0, 0"
    ),
    **{
        f"GroupNonUniform{name}": f"{{r}} = call {{t}} @llvm.spv.wave.{one}({{1}})"
        for name, one in _ACROSS_A_WAVE.items()
    },
    "GroupNonUniformShuffle": "{r} = call {t} @llvm.spv.wave.readlane({1}, {2})",
    "GroupNonUniformElect": "{r} = call i1 @llvm.spv.wave.is.first.lane()",
    "GroupNonUniformBallotBitCount": (
        "{r}.0 = call <4 x i32> @llvm.ctpop({1})\n{r} = call i32 @llvm.vector.reduce.add(<4 x i32> {r}.0)"
    ),
    **dict.fromkeys(("SelectionMerge", "LoopMerge", "Nop"), ""),
}
# A shift's amount may have any width.
SHIFTS = {"ShiftLeftLogical": "shl", "ShiftRightLogical": "lshr", "ShiftRightArithmetic": "ashr"}
CARRIES = {"IAddCarry": "uadd.with.overflow", "ISubBorrow": "usub.with.overflow"}
RESIZES = {"UConvert": ("trunc", "zext"), "SConvert": ("trunc", "sext"), "FConvert": ("fptrunc", "fpext")}
BUILT_INS = {"GlobalInvocationId": "thread.id", "LocalInvocationId": "thread.id.in.group", "WorkgroupId": "group.id"}
BUILT_INS |= {
    "LocalInvocationIndex": "flattened.thread.id.in.group",
    "SubgroupLocalInvocationId": "subgroup.local.invocation.id",
}
# In a texel, by the image's format. Where that is unknown, the host gives four.
COMPONENTS = {f"{name}32{kind}": len(name) for name in ("R", "Rg", "Rgba") for kind in ("f", "i", "ui")} | {
    "Unknown": 4
}
