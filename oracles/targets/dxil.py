"""DirectX: with the backend, its DXIL is validated and run. Without it, the passes are checked alone."""

from oracles.dxil.language import Dxil
from oracles.dxil.model import DxilModel
from oracles.pipeline import Pipeline
from oracles.symptom import Stage
from oracles.validators.dxil_rules import DxilRules
from oracles.validators.one_binding import OneBinding

PIPELINE = Pipeline(
    language=Dxil(),
    stages=(Stage.PASSES,),
    validators=(OneBinding, DxilRules),
    executors=(DxilModel,),
    needs_backend=False,
)
