"""AMDGPU: LLVM verifies its own machine code, and a GPU or the emulator runs it."""

from oracles.amdgpu.emulator import AmdgpuEmulator
from oracles.amdgpu.language import Assembly
from oracles.hip.executor import Hip
from oracles.pipeline import Pipeline
from oracles.symptom import Stage
from oracles.validators.machine_verifier import MachineVerifier

PIPELINE = Pipeline(
    language=Assembly(),
    stages=(Stage.PASSES, Stage.LOWERING),
    validators=(MachineVerifier,),
    executors=(Hip, AmdgpuEmulator),
)
