"""NVPTX: ptxas validates the PTX, and a GPU or the emulator runs it."""

from oracles.cuda.executor import Cuda
from oracles.pipeline import Pipeline
from oracles.ptx.emulator import Emulator
from oracles.ptx.language import Ptx
from oracles.symptom import Stage
from oracles.validators.convergence import KeptConvergence
from oracles.validators.ordering import KeptOrdering
from oracles.validators.ptxas import PtxasValidator

PIPELINE = Pipeline(
    language=Ptx(),
    stages=(Stage.PASSES, Stage.LOWERING),
    validators=(PtxasValidator, KeptOrdering, KeptConvergence),
    executors=(Cuda, Emulator),
    runs_on_host=True,
)
