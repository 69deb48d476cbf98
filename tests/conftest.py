import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.targets import DXIL, SPIRV
from warpsmith.builds.making import Order, make
from warpsmith.builds.package import find_package
from warpsmith.builds.rules import Design
from warpsmith.errors import UserError

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--require-llc",
        action="store_true",
        help="fail, and do not skip, a test whose LLVM or Vulkan tools are missing",
    )


@pytest.fixture(scope="session")
def tools():
    with Toolchain(Setup(executor="emulator")) as opened:
        yield opened


@pytest.fixture(scope="session")
def llc(pytestconfig):
    """The name of a release's llc. Skips the test if that is not installed."""

    def find(release):
        if not shutil.which(f"llc-{release}"):
            (pytest.fail if pytestconfig.getoption("--require-llc") else pytest.skip)(f"llc-{release} is not on PATH")
        return f"llc-{release}"

    return find


@pytest.fixture(scope="session")
def vulkan(pytestconfig, tools):
    """Skips the test without spirv-val and a Vulkan driver."""
    if lack := "; ".join(filter(None, tools.oracles(SPIRV).values())):
        (pytest.fail if pytestconfig.getoption("--require-llc") else pytest.skip)(lack)
    return tools.vulkan


def _built(pytestconfig, has_coverage):
    try:
        find_package(22, has_coverage)
    except UserError as error:
        (pytest.fail if pytestconfig.getoption("--require-llc") else pytest.skip)(str(error))
    order = Order.place(DXIL, Design(DXIL.backend, has_coverage=has_coverage), None, 22, 22)
    return make(order, os.cpu_count()).name


@pytest.fixture(scope="session")
def directx(pytestconfig):
    """The name of a build of the DirectX backend, which stays in the user's cache."""
    return _built(pytestconfig, has_coverage=False)


@pytest.fixture(scope="session")
def counting_directx(pytestconfig):
    return _built(pytestconfig, has_coverage=True)


@pytest.fixture
def script(tmp_path):
    def write(name, body):
        path = tmp_path / name
        path.write_text(f"#!/bin/bash\n{body}\n")
        path.chmod(0o755)
        return str(path)

    return write


@pytest.fixture
def python(tmp_path):
    """Runs `python -m ...` as a user would, in a folder of the test's own."""

    def run(*arguments, **environment):
        path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)]))
        command = [sys.executable, "-m", *map(str, arguments)]
        ended = subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": path} | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert "Traceback" not in ended.stderr, ended.stderr
        return ended

    return run


@pytest.fixture
def warpsmith(python):
    def run(*arguments):
        ended = python("fuzz", *arguments)
        ended.lines = list(map(json.loads, ended.stdout.splitlines())) if "--json" in arguments else None
        return ended

    return run


# Appends to each cubin what the stand-in needs to load it: the release, the command line and the PTX.
_MARKING_PTXAS = r"""{before}
"{real}" "${{arguments[@]}}" || exit
[ "${{@: -2:1}}" != -o ] || {{
  printf '\0PTXAS {release} %s\0SOURCE' "$*"
  for file; do [[ $file != *.ptx ]] || cat "$file"; done
}} >> "${{@: -1}}"
"""
# CUDA 12's ptxas cannot list its versions of PTX, and has sm_70.
_LIKE_CUDA_12 = """case $1 in
  --version) echo "Cuda compilation tools, release {release}, V{release}.1"; exit;;
  --list-version) echo "ptxas fatal   : Unknown option '-list-version'" >&2; exit 255;;
  --help) echo "'sm_70','sm_75','sm_80','sm_86','sm_89','sm_90','sm_90a'"; exit;;
esac
arguments=("${{@/=sm_70/=sm_75}}")"""


class StandIn:
    def __init__(self, real, script, log, monkeypatch):
        self._real, self._script, self.log, self._monkeypatch = real, script, log, monkeypatch
        self.ptxas = self._ptxas("ptxas", real.version, 'arguments=("$@")')
        self.configure()

    def _ptxas(self, name, release, before):
        return self._script(name, _MARKING_PTXAS.format(before=before, real=self._real.path, release=release))

    def ptxas_12(self, name="ptxas-12", release="12.9"):
        return self._ptxas(name, release, _LIKE_CUDA_12.format(release=release))

    def configure(self, **options):
        self._monkeypatch.setenv(
            "STAND_IN_CUPY", json.dumps({"log": str(self.log), "gpus": [90], "driver": 13000} | options)
        )

    def events(self, kind):
        events = map(json.loads, self.log.read_text().splitlines() if self.log.exists() else [])
        return [event for event in events if event["kind"] == kind]


@pytest.fixture
def stand_in(tmp_path, monkeypatch, script, tools):
    """Makes `import cupy` find the stand-in. Its ptxas is the real one, but appends the PTX to each cubin."""
    folder = str(ROOT / "tests/stand_in")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", folder)
    return StandIn(tools.ptxas, script, tmp_path / "cuda.log", monkeypatch)
