"""SPIR-V for Vulkan: spirv-val validates it, a driver runs it, and a reading of the specification is the witness."""

from oracles.pipeline import Pipeline
from oracles.symptom import Stage
from oracles.validators.spirv_val import SpirvVal
from oracles.vulkan.executor import Vulkan
from oracles.vulkan.language import Spirv
from oracles.vulkan.model import SpirvModel

PIPELINE = Pipeline(
    language=Spirv(),
    stages=(Stage.PASSES, Stage.LOWERING),
    validators=(SpirvVal,),
    executors=(Vulkan, SpirvModel),
)
