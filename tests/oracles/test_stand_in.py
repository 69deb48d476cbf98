"""The stand-in must offer what the real CuPy offers. These run wherever CuPy is installed, GPU or not."""

import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from warpsmith.backends.ptxas import Ptxas, installed_ptxas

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


def wheel_takes(value):
    """Arguments are converted in order, before anything needs a driver. The last one here stops the launch."""
    function = cupy.cuda.Function.__new__(cupy.cuda.Function)
    with pytest.raises((TypeError, AssertionError)) as refusal:
        function((1,), (1,), (value, Ellipsis), stream=SimpleNamespace(ptr=0))
    return "ellipsis" in str(refusal.value)


@pytest.mark.parametrize("size", [1, 3, 8, 16, 64, 4096])
def test_an_array_of_one_element_goes_by_value(size):
    value = np.frombuffer(bytes(size), f"V{size}")
    STAND_IN["check_argument"](value)
    assert wheel_takes(value)


@pytest.mark.parametrize("code", "?bhilqBHILQefdFD")
def test_numbers_go_by_value(code):
    value = np.dtype(code).type(1)
    STAND_IN["check_argument"](value)
    assert wheel_takes(value)


@pytest.mark.parametrize(
    ("value", "taken_from"),
    [(np.void(bytes(4)), (14, 0)), (np.void(bytes(64)), (14, 1)), (np.zeros(2), None), (b"1234", None)],
    ids=["short void", "long void", "longer array", "bytes"],
)
def test_the_stand_in_refuses_what_any_release_refuses(value, taken_from):
    with pytest.raises(TypeError):
        STAND_IN["check_argument"](value)
    release = tuple(map(int, cupy.__version__.split(".")[:2]))
    assert wheel_takes(value) == (taken_from is not None and release >= taken_from)


@pytest.mark.parametrize("path", installed_ptxas())
def test_each_ptxas_reads_its_newest_version_and_no_later_one(path):
    ptxas = Ptxas(path)
    major, minor = max(ptxas.capabilities.ptx_versions)
    texts = [
        f".version {major}.{one}\n.target sm_80\n.address_size 64\n.entry k() {{ ret; }}" for one in (minor, minor + 1)
    ]
    assert [ended.status == 0 for ended in ptxas.validate(texts, "sm_80")] == [True, False]
    assert list(ptxas.assemble_together([texts[0]] * 2, "sm_80")[0]) == [0, 1]


def test_the_real_wheel_is_understood_with_or_without_a_gpu():
    from oracles.cuda.executor import CUDA  # noqa: PLC0415

    found = CUDA.probe()
    assert found.get("gpus") or re.search("no NVIDIA driver|no GPU", found["missing"])
