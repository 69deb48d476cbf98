"""The inline assembly that a compiler has to emit: all but what `__nvvm_reflect` rules out by the processor."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import replace

from warpsmith.backends.targets import sm_number
from warpsmith.case import Case
from warpsmith.ir.flow import reverse_postorder
from warpsmith.ir.model import Block, Composite, Constant, Instruction, Local, Value, Verbatim
from warpsmith.ir.references import parts_of

_QUESTION = b"__CUDA_ARCH\0"


def _asks_for_the_processor(case: Case, call: Instruction) -> bool:
    names = {getattr(part, "name", "") for part in parts_of(call.operands[-1])} if "reflect" in call.callee else set()
    texts = (one.initializer for one in case.module.variables if one.name in names)
    return any(
        isinstance(text, Composite) and [getattr(one, "bits", 0) for one in text.elements] == list(_QUESTION)
        for text in texts
    )


def _decided(case: Case, block: Block, definitions: Mapping[Value, Instruction]) -> Block:
    """With only the way that is taken, if its branch compares the processor's number with a constant."""
    branch = block.instructions[-1]
    test = definitions.get(branch.operands[0]) if branch.op == "br" and branch.operands else None
    match test:
        case Instruction(op="icmp", operands=(Local() as answer, Constant(bits=bound))) if answer in definitions:
            if _asks_for_the_processor(case, definitions[answer]):
                holds = getattr(operator, test.predicate[-2:])(10 * sm_number(case.codegen.arch), bound)
                return Block(
                    block.label, (*block.instructions[:-1], Instruction("br", labels=(branch.labels[not holds],)))
                )
    return block


def live_assembly(case: Case) -> Iterator[str]:
    for function in (one for one in case.module.functions if one.blocks):
        definitions: dict[Value, Instruction] = {one.result: one for one in function.instructions() if one.operands}
        blocks = tuple(_decided(case, block, definitions) for block in function.blocks)
        for block in reverse_postorder(replace(function, blocks=blocks)):
            callees = (one.operands[0] for one in block.instructions if one.op == "call")
            yield from (one.text for one in callees if isinstance(one, Verbatim))
