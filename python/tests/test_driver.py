"""Drivers that fail, played by `stand_in_driver.c` in a child process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs LD_LIBRARY_PATH")

HERE = Path(__file__).parent
ILLEGAL_ADDRESS, FROM_THE_FUTURE = 700, 987

PRELUDE = """
import houghly, numpy as np
houghly.set_threads(1)
image = np.hypot(*np.mgrid[-1000:1000, -1000:1000]) < 50

def failure(device):
    try:
        houghly.edges(image, device=device)
    except houghly.Error as error:
        return str(error)

def work_long_enough_to_start_a_gpu():
    expected = houghly.circles(image, device="cpu")
    assert len(expected) == 1
    for _ in range(25):
        assert houghly.circles(image).tobytes() == expected.tobytes()
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a script, and gives the GPU of each launch."""
    folder = tmp_path_factory.mktemp("driver")
    build = ["cc", "-shared", "-fPIC", "-o"]
    subprocess.run([*build, folder / "libcuda.so.1", HERE / "stand_in_driver.c"], check=True)
    # The toolkit's stub, which every test must pass over.
    stub = b"int cuInit(unsigned flags) { return 34; }"
    subprocess.run([*build, folder / "libcuda.so", "-xc", "-"], input=stub, check=True)

    def run(script, **faults):
        variables = {f"STAND_IN_{name}": str(value) for name, value in faults.items()}
        path = os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
        environment = {**os.environ, **variables, "LD_LIBRARY_PATH": path}
        child = subprocess.run(
            [sys.executable, "-c", PRELUDE + script], env=environment, capture_output=True, text=True, check=False
        )
        assert child.returncode == 0, child.stderr
        return [int(ordinal) for ordinal in child.stdout.split()]

    return run


def test_a_stub_does_not_hide_the_driver(run):
    assert run("assert [info.name for info in houghly.devices()[1:]] == ['Stand-in 0', 'Stand-in 1']") == []


@pytest.mark.parametrize(
    "function", ["cuInit", "cuModuleLoadDataEx", "cuMemAlloc_v2", "cuLaunchKernel", "cuStreamSynchronize"]
)
def test_an_unknown_error_code_is_reported(run, function):
    run(f"assert 'CUDA error {FROM_THE_FUTURE}' in failure('cuda')", **{function: FROM_THE_FUTURE})


def test_auto_leaves_a_gpu_for_good_after_a_sticky_error(run):
    script = "work_long_enough_to_start_a_gpu(); assert 'CUDA_ERROR_ILLEGAL_ADDRESS' in failure('cuda')"
    assert run(script, cuLaunchKernel=ILLEGAL_ADDRESS) == [0]


def test_auto_works_after_another_call_met_a_sticky_error(run):
    script = "assert 'an illegal memory access' in failure('cuda'); work_long_enough_to_start_a_gpu()"
    assert run(script, cuLaunchKernel=ILLEGAL_ADDRESS) == [0]


def test_auto_takes_the_next_gpu_and_keeps_it_after_a_passing_error(run):
    script = "work_long_enough_to_start_a_gpu(); assert houghly.upload(image).__dlpack_device__() == (2, 1)"
    launches = run(script, BUSY=0, cuLaunchKernel=FROM_THE_FUTURE)
    assert len(launches) > 1
    assert set(launches) == {1}


def test_the_switch_fails_a_run_whose_gpu_does_not_open(run):
    script = f"""
import os, pytest
os.dup2(2, 1)
arguments = ["-p", "no:cacheprovider", "{HERE / "test_errors.py"}::test_the_error_is_a_value_error"]
for switch, status in [("", 0), ("1", 1)]:
    os.environ["HOUGHLY_REQUIRE_GPU"] = switch
    assert pytest.main(arguments) == status
"""
    run(script, cuModuleLoadDataEx=FROM_THE_FUTURE)
