"""Lists the time that each kernel takes in some stacks and single images, by torch's profiler.

python -m bench.profile DATA [PATTERN]
"""

import argparse
import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import cv2

import houghly
from bench import sightings, stacks
from bench.gpu import finished, to_gpu
from bench.timing import Call, medians_ms
from bench.workloads import Workloads

LEAST_SHARE = 0.01


def _calls(workloads: Workloads, pattern: re.Pattern[str]) -> Iterator[tuple[str, Call]]:
    if pattern.search(name := "Model, Linemod"):
        for one in {one.mesh: one for one in sightings.linemod(workloads)}.values():
            yield f"{name}, {one.mesh.stem}", partial(one.model("cuda").find, one.image, device="cuda")
    for case in stacks.CASES:
        if pattern.search(case.name):
            detect, stack = case.prepare(workloads)
            yield case.name, partial(detect, to_gpu(stack), device="cuda")
    for detect in houghly.edges, houghly.lines, houghly.circles, houghly.segments, houghly.contours, houghly.ellipses:
        if pattern.search(name := f"{detect.__name__}, 1920x1080"):
            yield name, partial(detect, workloads.load("sizes/gray_1920"), device="cuda")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("pattern", nargs="?", default="", type=re.compile)
    arguments, profiler, threads = parser.parse_args(), import_module("torch.profiler"), houghly.set_threads
    for name, unfinished in _calls(Workloads(arguments.data, 0), arguments.pattern):
        call = finished(unfinished)
        threads(cv2.getNumberOfCPUs())
        (shared_ms,) = medians_ms(call, rounds=3)
        # On one thread no two kernels overlap, so each has its own time.
        threads(1)
        (alone_ms,) = medians_ms(call, rounds=1)
        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
            call()
        times = {event.key.removesuffix("_jobs"): 0.0 for event in profile.key_averages()}
        for event in profile.key_averages():
            times[event.key.removesuffix("_jobs")] += event.device_time_total / 1000
        total = sum(times.values())
        largest = sorted(times.items(), key=lambda item: -item[1])
        print(f"{name}: {shared_ms:.3g} ms; on one thread {alone_ms:.3g}, of which the GPU is busy for {total:.3g}")
        print("   ", ", ".join(f"{kernel[:22]} {ms:.3g}" for kernel, ms in largest if ms >= LEAST_SHARE * total))


if __name__ == "__main__":
    main()
