"""Runs shaders on a Vulkan device, which lives in a child process because drivers crash and hang."""

from __future__ import annotations

from collections.abc import Sequence

from oracles.buffers import Buffer
from oracles.executor import Execution, Executor, Job
from oracles.guards import guarded, unguarded
from oracles.setup import Unavailable
from oracles.vulkan.messages import Descriptor, Dispatch, Greeting, Reply
from warpsmith import limits
from warpsmith.backends.process import NoAnswer, Server
from warpsmith.backends.targets import SPIRV
from warpsmith.ir.handles import has_signed_texels
from warpsmith.ir.types import FLOAT, HandleType, View, length, scalar

HOW_TO_INSTALL = "install a GPU's Vulkan driver, or the package mesa-vulkan-drivers for lavapipe"
_RUNS_PER_CHILD = 1000  # Drivers leak.


def _trouble(silence: NoAnswer) -> str:
    if silence.ended.was_killed:
        return "the driver's process is killed from outside"
    return f"the driver runs out of {silence.ended.limit}" if silence.ended.limit else "the driver crashes"


def _kind_and_format(handle: HandleType) -> tuple[str, str]:
    if handle.view is not View.TYPED or not (texel := handle.element):
        return "UNIFORM_BUFFER" if handle.view is View.CONSTANT else "STORAGE_BUFFER", ""
    number = "SFLOAT" if scalar(texel) == FLOAT else "SINT" if has_signed_texels(handle) else "UINT"
    components = "".join(f"{name}32" for name in "RGBA"[: length(texel)])
    return f"{'STORAGE' if handle.writable else 'UNIFORM'}_TEXEL_BUFFER", f"{components}_{number}"


class Vulkan(Executor):
    name = "vulkan"
    title = "the driver"
    needs_witness = True
    follows_shapes = True

    def __init__(self) -> None:
        self._child: Server | None = None
        self._runs = 0
        self._start()

    def _start(self, is_retry: bool = False) -> Server:
        child = Server("oracles.vulkan.device", MESA_SHADER_CACHE_DISABLE="true", LP_NUM_THREADS="1")
        try:
            greeting: Greeting = child.ask(None, limits.COMPILE_SECONDS)
        except NoAnswer as silence:
            if silence.ended.was_killed and not is_retry:
                return self._start(is_retry=True)
            greeting = Greeting(problem=_trouble(silence))
        if greeting.problem:
            child.close()
            raise Unavailable(f"there is no Vulkan device ({greeting.problem}); {HOW_TO_INSTALL}")
        self._child, self.device, self.is_hardware = child, greeting.device, greeting.is_hardware
        return child

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        return list(map(self._run, jobs))

    def _run(self, job: Job) -> Execution:
        self._runs += 1
        if self._runs % _RUNS_PER_CHILD == 0 or (self._child and not self._child.is_running):
            self.close()
        bound = zip(job.bound(SPIRV.shader_prefix), guarded(job), strict=True)
        buffers = [Descriptor(*slot.binding[:2], *_kind_and_format(type_), data) for (slot, type_), data in bound]
        reply = self._reply(Dispatch(job.artifact.binary, job.kernel, job.launch.grid_shape, buffers))
        if reply.problem:  # The child is not trusted again.
            self.close()
            return Execution(self.name, obstacle=reply.problem)
        return unguarded(job, Execution(self.name, tuple(map(Buffer.known, reply.buffers))))

    def _reply(self, dispatch: Dispatch, is_retry: bool = False) -> Reply:
        try:
            child = self._child or self._start()
            reply: Reply = child.ask(dispatch, limits.GPU_SECONDS)
        except Unavailable as missing:
            return Reply(problem=str(missing))
        except NoAnswer as silence:
            self.close()
            if silence.ended.was_killed and not is_retry:
                return self._reply(dispatch, is_retry=True)
            return Reply(problem=_trouble(silence))
        child.take(0)  # What drivers print is of no use, and would add up to the limit.
        return reply

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None
