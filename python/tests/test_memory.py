"""Calls in a child process whose address space is limited."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")

PRELUDE = """
import contextlib, pickle, resource
import houghly, numpy as np
from scenes import WEDGE, assert_same, facets, step

@contextlib.contextmanager
def room_for(free_bytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + free_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
"""


def run(script):
    command = [sys.executable, "-c", PRELUDE + script]
    # Otherwise glibc serves calls from address space that it already holds.
    environment = {**os.environ, "MALLOC_MMAP_THRESHOLD_": "131072", "MALLOC_ARENA_MAX": "1"}
    child = subprocess.run(
        command, cwd=Path(__file__).parent, env=environment, capture_output=True, text=True, check=False
    )
    assert child.returncode == 0, child.stderr


def test_an_image_without_room_fails_alone_as_a_memory_error():
    run("""
huge = np.broadcast_to(np.uint8(0), (32768, 65536))
with room_for(1 << 29):
    failure, found = houghly.lines([huge, step()], errors="return", device="cpu")
assert isinstance(failure, MemoryError) and isinstance(failure, houghly.Error) and failure.index == 0
assert type(pickle.loads(pickle.dumps(failure))) is type(failure)
assert_same(found, houghly.lines(step()))
""")


@pytest.mark.parametrize(
    "call",
    [
        "houghly.edges(image, device='cpu')",
        "houghly.lines(image, device='cpu')",
        "houghly.accumulator(image, device='cpu')[0]",
        "houghly.segments(image, device='cpu')",
        "houghly.circles(image, device='cpu')",
        "houghly.iris(image, device='cpu')",
        "template.find(image, device='cpu')",
        "model.find(image, device='cpu')",
    ],
)
def test_any_limit_gives_the_right_result_or_a_memory_error(call):
    run(f"""
houghly.set_threads(2)
image = facets(1, 1000, 1500).astype(np.float32)
template = houghly.Template(np.hypot(*np.mgrid[-40:40, -30:50]) < 25, device="cpu")
model = houghly.Model(WEDGE[0], distance=(2500, 2600)) if {"model" in call} else None
found, refusals = None, 0
while found is None:
    try:
        with room_for(int((1 << 20) * 1.3**refusals)):
            found = {call}
    except MemoryError:
        refusals += 1
assert refusals > 0
assert_same(found, {call})
""")


def test_scratch_memory_outlives_only_a_series_of_large_calls_and_can_be_released():
    run("""
def held():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() - before

image = np.tile(step().astype(np.float32), (75, 75))
houghly.circles(step(), device="cpu")
before = 0
before = held()
houghly.circles(image, device="cpu")
after_one = held()
houghly.circles(image, device="cpu")
after_two = held()
houghly.release_memory()
assert max(after_one, held()) < after_two / 3, (after_one, after_two, held())
""")
