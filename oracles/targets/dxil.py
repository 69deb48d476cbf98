"""DirectX: no packaged LLVM has the backend, so the passes are checked with or without it."""

from oracles.pipeline import Pipeline
from oracles.symptom import Stage
from oracles.validators.one_binding import OneBinding

PIPELINE = Pipeline(stages=(Stage.PASSES,), validators=(OneBinding,), needs_backend=False)
