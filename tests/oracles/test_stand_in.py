"""The stand-in must offer what the real CuPy offers. These run wherever CuPy is installed, GPU or not."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

cupy = pytest.importorskip("cupy", reason="CuPy is not installed")
STAND_IN = runpy.run_path(str(Path(__file__).parents[1] / "stand_in/cupy/__init__.py"))


def parameters_of(compiled):
    """Cython keeps a function's signature in the first line of its docstring."""
    listed = re.match(r"[\w.]+\((.*?)\)", compiled.__doc__)[1]
    return [part.split("=")[0].split()[-1] for part in listed.split(",") if part]


@pytest.mark.parametrize("name", sorted(vars(STAND_IN["cuda"].runtime)))
def test_runtime(name):
    mine, real = getattr(STAND_IN["cuda"].runtime, name), getattr(cupy.cuda.runtime, name)
    if inspect.isfunction(mine):
        assert list(inspect.signature(mine).parameters) == parameters_of(real)
    elif inspect.isclass(mine):
        assert issubclass(real, RuntimeError)
        assert real(1).status == mine(1).status
    else:
        assert mine == real


@pytest.mark.parametrize("name", ["load", "get_function"])
def test_module(name):
    assert list(inspect.signature(getattr(STAND_IN["Module"], name)).parameters) == parameters_of(
        getattr(cupy.cuda.Module, name)
    )


def test_driver_errors_are_not_runtime_errors():
    assert issubclass(cupy.cuda.driver.CUDADriverError, RuntimeError)
    assert not issubclass(cupy.cuda.driver.CUDADriverError, cupy.cuda.runtime.CUDARuntimeError)


def test_launch_takes_tuples_and_shared_mem():
    """The call has no signature to read, but its arguments are checked before anything needs a driver."""
    function = cupy.cuda.Function.__new__(cupy.cuda.Function)
    with pytest.raises(TypeError, match=r"'grid'.*tuple"):
        function([1], (1,), (), shared_mem=0)
    with pytest.raises(TypeError, match="unexpected keyword"):
        function((1,), (1,), (), shared=0)
    with pytest.raises(TypeError, match="integer"):
        function((1,), (1,), (), shared_mem="much")


def test_the_real_wheel_is_understood_with_or_without_a_gpu():
    from oracles.cuda.pool import probe  # noqa: PLC0415

    found = probe()
    assert found.get("gpus") or re.search("no NVIDIA driver|no GPU", found["missing"])
