"""What calls ask of CUDA streams, as `stream_driver.c` tells it in a child process. It needs no GPU."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs LD_LIBRARY_PATH")

HERE = Path(__file__).parent

PRELUDE = """
import houghly, numpy as np
from stand_in_tensors import Foreign, Library
houghly.set_threads(1)
torch, cupy = Library("torch"), Library("cupy")
torch.streams, cupy.streams = [100, 101], [200, 201]
stack = np.zeros((5, 16, 24), np.uint8)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a script, and gives what the driver was asked, without repeats."""
    folder = tmp_path_factory.mktemp("driver")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "libcuda.so.1", HERE / "stream_driver.c"], check=True)
    first = {"LD_LIBRARY_PATH": folder, "PYTHONPATH": HERE}
    paths = {name: os.pathsep.join(filter(None, [str(path), os.environ.get(name)])) for name, path in first.items()}

    def run(script):
        command = [sys.executable, "-c", PRELUDE + script]
        child = subprocess.run(command, env=os.environ | paths, capture_output=True, text=True, check=False)
        assert child.returncode == 0, child.stderr
        return [line for line, _ in itertools.groupby(child.stdout.splitlines())]

    return run


def launches(asked):
    return {line for line in asked if line.startswith("launch")}


@pytest.mark.parametrize(("library", "stream"), [("torch", 101), ("cupy", 201)])
def test_work_is_on_the_current_stream_of_the_tensors_gpu(run, library, stream):
    asked = run(f"""
class Subclass({library}.Tensor): pass
assert houghly.edges(Subclass(stack, ordinal=1)).shape == stack.shape
assert {library}.gpu == 0
""")
    assert launches(asked) == {f"launch {stream}"}
    assert f"wait {stream}" not in asked


def test_a_call_that_gives_a_map_does_not_wait(run):
    asked = run(
        "tensor = torch.Tensor(stack); houghly.edges(tensor); print('again', flush=True); houghly.edges(tensor)"
    )
    again = asked[asked.index("again") :]
    assert launches(again)
    assert not any(line.startswith("synchronize") for line in again)


def test_tens_of_calls_queue_without_waiting(run):
    asked = run("""
tensor = torch.Tensor(np.zeros((40, 16, 24), np.uint8))
for _ in range(100):
    houghly.edges(tensor)
""")
    assert sum(line.startswith("synchronize") for line in asked) <= 3


@pytest.mark.parametrize("tensor", ["Foreign(stack)", "cupy.Tensor(stack, ordinal=1)"])
def test_without_a_stream_that_all_threads_can_name_the_call_waits(run, tensor):
    asked = run(f"cupy.streams = [2, 2]; tensor = {tensor}; houghly.edges(tensor); assert tensor.asked_for == 1")
    assert launches(asked) == {"launch 1"}
    assert "synchronize 1" in asked[-3:]


@pytest.mark.parametrize("argument", ["mask", "out"])
def test_an_argument_on_another_stream_is_ordered_before_and_after(run, argument):
    asked = run(f"houghly.edges(torch.Tensor(stack), {argument}=cupy.Tensor(stack.copy()))")
    assert (asked[:2], asked[-2:]) == (["record 200", "wait 100"], ["record 100", "wait 200"])
    assert launches(asked) == {"launch 100"}


def test_a_dropped_map_is_used_again_only_on_its_own_stream(run):
    run("""
address = houghly.edges(torch.Tensor(stack)).address
assert houghly.edges(cupy.Tensor(stack)).address != address
assert houghly.edges(torch.Tensor(stack)).address == address
""")


def test_a_consumers_stream_waits_for_a_map(run):
    assert run("houghly.edges(houghly.upload(stack)).__dlpack__(stream=300)")[-2:] == ["record 1", "wait 300"]


def test_an_upload_keeps_its_shape(run):
    run("""
for shape, axes in {(3, 6, 7): "CHW", (2, 3, 6, 7): None, (2, 6, 7, 1): None, (0, 6, 7): "NHW"}.items():
    array = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)[..., ::-1]
    assert np.array_equal(houghly.upload(array, axes=axes), array)
assert houghly.upload(np.zeros((6, 7, 1))).shape == (6, 7)
assert houghly.edges(torch.Tensor(stack[:0]), axes="NHW").shape == (0, 16, 24)
""")
