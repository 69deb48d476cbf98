"""The reference moves an fp128 without computing on it."""

from oracles.reference import interpret
from oracles.subject import with_any_arguments
from warpsmith.source import saved_subject

KERNEL = """; WARPSMITH: --arg zeros:16
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out) {
  %either = freeze i1 poison
  %chosen = select i1 %either, fp128 0xL00000000000000FF3FFF000000000000, fp128 0xL00000000000000003FFF000000000000
  store fp128 %chosen, ptr %out
  ret void
}
"""


def test_a_select_on_an_open_condition_leaves_open_where_its_arms_differ():
    case = with_any_arguments(saved_subject(KERNEL), 22)
    assert interpret(case, 22).buffers[0].hex() == "??" + "00" * 13 + "ff3f"
