"""SPIR-V for OpenCL: only compiled and validated."""

from oracles.pipeline import Pipeline
from oracles.validators.spirv_val import SpirvVal
from oracles.vulkan.language import Spirv

PIPELINE = Pipeline(language=Spirv(), validators=(SpirvVal,))
