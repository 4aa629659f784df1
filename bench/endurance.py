"""Checks that houghly stays right, and its memory steady, through many calls, Ctrl-C, fork and a full GPU.

Each check has a process of its own, forked before CUDA has started. It needs Linux, and on a GPU torch and a card
that nothing else is using.
"""

import argparse
import ctypes
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np

import houghly
from bench import medley
from bench.medley import Piece

THREADS = 8
ROUNDS = 10
"""Memory is read after each. The first half are the warm-up."""
MAX_GROWTH_MB = 32
MAX_CTRL_C_SECONDS = 1.0
CHILD_SECONDS = 6
FREE_MB = (30, 200, 600)
MB = 1 << 20
FORK = multiprocessing.get_context("fork")

_ballast: list[Any] = []


class CheckError(Exception):
    """A promise does not hold."""


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise CheckError(message)


def _say(text: str) -> None:
    print(f"    {text}", flush=True)


def _torch() -> Any:
    # By name, since torch is no dependency of the package or of its checks.
    return import_module("torch")


def _megabytes_used(device: str) -> dict[str, int]:
    used = {"host": int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // MB}
    if device == "cuda":
        free, total = _torch().cuda.mem_get_info()
        used["GPU"] = (total - free) // MB
    return used


def many_calls(pieces: list[Piece], device: str, calls: int, seconds: float) -> None:
    """Stops short of `calls` if another round would pass `seconds`."""
    weights, share = [piece.weight for piece in pieces], -(-calls // (ROUNDS * THREADS))

    def play(seed: int) -> None:
        rng = random.Random(seed)
        for piece in rng.choices(pieces, weights, k=share):
            piece.check(rng.choice([device, device, "auto"]), device == "cuda" and rng.random() < 0.25)

    readings, start = [], time.monotonic()
    with ThreadPoolExecutor(THREADS) as pool:
        # A rare call would otherwise meet some thread's scratch memory for the first time near the end.
        for piece in pieces:
            list(pool.map(piece.check, [device] * 2 * THREADS, [False, device == "cuda"] * THREADS))
        for first in range(0, ROUNDS * THREADS, THREADS):
            round_start = time.monotonic()
            list(pool.map(play, range(first, first + THREADS)))
            readings.append(_megabytes_used(device))
            if 2 * time.monotonic() - round_start - start > seconds:
                break
    _say(f"{len(readings) * THREADS * share:,} calls of {len(pieces)} kinds from {THREADS} threads, all right")
    series = {place: [reading[place] for reading in readings] for place in readings[0]}
    for place, used in series.items():
        _say(f"{place} MB: {' '.join(map(str, used))}")
    for place, used in series.items():
        growth = used[-1] - max(used[: (len(used) + 1) // 2])
        _require(growth <= MAX_GROWTH_MB, f"{place} memory grew by {growth} MB after the warm-up")


def ctrl_c(pieces: list[Piece], device: str) -> None:
    rng = np.random.default_rng(1)
    model, view = medley.posed()
    reference = Piece("a model that was interrupted", medley.posed()[0].find, view)
    reference.function = model.find
    long_calls: dict[str, Callable[..., Any]] = {
        "a batch of circles": partial(houghly.circles, [medley.picture(rng, 1080, 1920)] * 100_000),
        "a batch of poses": partial(model.find, [view] * 5000),
        "one large scene of poses": partial(model.find, np.tile(view, (8, 8, 1)), exhaustive=True),
        "one large cloud": partial(houghly.lines3d, medley.cloud(rng, 60_000)),
    }
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _check_all(pieces, device)
    delays, patience = [], 0.5
    for name, call in long_calls.items():
        timer, start = threading.Timer(patience, os.kill, (os.getpid(), signal.SIGINT)), time.monotonic()
        timer.start()
        try:
            call(device=device)
            _say(f"{name}: over before Ctrl-C")
        except KeyboardInterrupt:
            delays.append(time.monotonic() - start - patience)
            _say(f"{name}: stopped after {delays[-1]:.2f} s")
        finally:
            timer.cancel()
    _check_all(pieces, device)
    reference.check(device)
    _require(bool(delays) and max(delays) <= MAX_CTRL_C_SECONDS, f"Ctrl-C must take at most {MAX_CTRL_C_SECONDS} s")


def _check_all(pieces: list[Piece], device: str) -> None:
    for piece in pieces:
        piece.check(device)


def _refusal(call: Callable[[], object], cause: str) -> str | None:
    """The error of a call that may fail for one cause alone."""
    try:
        call()
    except houghly.Error as error:
        _require(cause in str(error), f"the error does not speak of {cause}: {error}")
        return str(error)
    return None


def fork(pieces: list[Piece], device: str) -> None:
    _check_all(pieces, device)
    inherited = [houghly.upload(np.eye(40, dtype=np.uint8), device=device)] if device == "cuda" else []

    def child() -> None:
        _check_all(pieces, "auto")
        if inherited:
            refusal = _refusal(partial(pieces[0].check, "cuda"), "fork")
            _require(refusal is not None and bool(_refusal(lambda: houghly.edges(inherited[0]), "fork")), "no error")
            _say(f"in the child: {refusal}")
            inherited.clear()
        # Unlike the exit that multiprocessing makes, this runs the handlers that libraries have left.
        ctypes.CDLL(None).exit(0)

    _require(_passes(child, CHILD_SECONDS), "the child failed")
    _check_all(pieces, device)


def fork_after_torch(pieces: list[Piece]) -> None:
    _torch().zeros(1, device="cuda")

    def child() -> None:
        _check_all(pieces, "auto")
        _say(f"in the child: {_refusal(partial(pieces[0].check, 'cuda'), 'fork')}")

    _require(_passes(child, CHILD_SECONDS), "the child failed")


def _leave_free(megabytes: int | None) -> int:
    """Fills the GPU, or with None empties it. Gives the megabytes that are free."""
    torch = _torch()
    _ballast.clear()
    torch.cuda.empty_cache()
    margin = 0
    while megabytes is not None and (excess := torch.cuda.mem_get_info()[0] // MB - megabytes - margin) >= 12:
        try:
            # torch takes 20 MB for any request under 10 MB, and rounds larger ones up to 2 MB.
            _ballast.append(torch.empty(excess // 2 * 2 * MB, dtype=torch.uint8, device="cuda"))
        except RuntimeError:
            margin = 2 * margin + 4
    return int(torch.cuda.mem_get_info()[0] // MB)


def full_gpu(pieces: list[Piece], leave_free: Callable[[int | None], int]) -> None:
    for megabytes in FREE_MB:
        free = leave_free(megabytes)
        _check_all(pieces, "auto")
        refusals = (_refusal(partial(piece.check, "cuda"), "memory") for piece in pieces)
        # Failing to start CUDA is slow, so a few refusals must do.
        refused = list(islice(filter(None, refusals), 5))
        _say(f"{free} MB free: auto is right, and cuda {f'says: {refused[0]}' if refused else 'too'}")
    leave_free(None)
    _check_all(pieces, "cuda")


def gpu_full_of_another_process(pieces: list[Piece]) -> None:
    with ProcessPoolExecutor(1, FORK) as other:
        full_gpu(pieces, lambda megabytes: other.submit(_leave_free, megabytes).result())


def gpu_filled_after_use(pieces: list[Piece]) -> None:
    pieces[0].check("cuda")
    full_gpu(pieces, _leave_free)


def _heavy_pieces() -> list[Piece]:
    """These need hundreds of megabytes, and the first is enough work for `auto` to start CUDA."""
    rng = np.random.default_rng(2)
    tile = medley.picture(rng, 1000, 1000)
    return [
        Piece("a large map", medley.rings(2000).map, np.tile(tile, (2, 2))),
        Piece("large edges", houghly.edges, np.tile(tile.astype(np.float32), (6, 6))),
        Piece("large circles", partial(houghly.circles, radius=(5, 40)), np.tile(tile, (3, 3))),
        Piece("a large batch", houghly.lines, [tile] * 32),
    ]


def _passes(check: Callable[[], None], seconds: float) -> bool:
    """Runs a check in a forked child, which must end cleanly and in time."""

    def guarded() -> None:
        os.setpgid(0, 0)
        try:
            check()
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[1]
            _say(f"line {place.lineno}: {type(error).__name__}: {error}")
            sys.exit(1)

    child = FORK.Process(target=guarded)
    child.start()
    try:
        child.join(seconds)
    finally:
        if child.exitcode is None:
            _say(f"no end, after at most {seconds:.0f} s")
            # Its own children go with it, since one may be holding the GPU's memory.
            os.killpg(cast(int, child.pid), signal.SIGKILL)
            child.join()
    return child.exitcode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.endurance", description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--calls", type=int, default=100_000, help="how many mixed calls to make (default: 100000)")
    parser.add_argument("--seconds", type=float, help="the most time to take (default: 48 on a GPU, else 3600)")
    options = parser.parse_args()
    device = options.device
    deadline = time.monotonic() + (options.seconds or (48 if device == "cuda" else 3600))

    with tempfile.TemporaryDirectory() as folder:
        pieces = medley.pieces(Path(folder))
        few = list({piece.name.split()[0]: piece for piece in pieces if "bad" not in piece.name}.values())
        checks: dict[str, Callable[[], None]] = {}
        if device == "cuda":
            _torch()
            few = [few[0], *_heavy_pieces(), *few[1:]]
            checks["a GPU that another process has filled"] = partial(gpu_full_of_another_process, few)
            checks["a GPU that this process has filled"] = partial(full_gpu, few, _leave_free)
            checks["a GPU that is filled after use"] = partial(gpu_filled_after_use, few)
            checks["fork after torch has started CUDA"] = partial(fork_after_torch, few)
        checks["fork after use"] = partial(fork, few, device)
        checks["Ctrl-C"] = partial(ctrl_c, pieces, device)
        checks["many calls"] = lambda: many_calls(pieces, device, options.calls, deadline - time.monotonic() - 3)

        failures = 0
        for index, (name, check) in enumerate(checks.items()):
            print(name, flush=True)
            start = time.monotonic()
            # One that hangs must leave time for the rest.
            has_passed = _passes(check, (deadline - start) / (1 if index == len(checks) - 1 else 3))
            _say(f"{'passed' if has_passed else 'FAILED'} in {time.monotonic() - start:.1f} s")
            failures += not has_passed
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
