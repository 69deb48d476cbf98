"""AMDGPU: LLVM verifies its own machine code, which nothing runs."""

from oracles.pipeline import Pipeline
from oracles.symptom import Stage
from oracles.validators.machine_verifier import MachineVerifier

PIPELINE = Pipeline(stages=(Stage.PASSES, Stage.LOWERING), validators=(MachineVerifier,))
