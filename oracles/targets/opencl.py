"""SPIR-V for OpenCL: validated, and run only as IR."""

from oracles.pipeline import Pipeline
from oracles.symptom import Stage
from oracles.validators.spirv_val import SpirvVal
from oracles.vulkan.language import Spirv

PIPELINE = Pipeline(language=Spirv(), stages=(Stage.PASSES, Stage.LOWERING), validators=(SpirvVal,))
