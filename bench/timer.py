"""Drives crates/cli/examples/timer.rs, which times the Rust API. That file gives the protocol."""

import os
import shutil
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen

from bench import ROOT
from bench.timing import ROUNDS, TURN_SECONDS
from bench.workloads import Array


def find() -> Path | None:
    """The program where `cargo xtask bench` builds it."""
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    found = shutil.which("timer", path=target / "release" / "examples")
    return Path(found) if found else None


def run(program: Path, device: str, request: str, images: list[Array]) -> tuple[float, list[bytes]]:
    """The median time in milliseconds, and the last call's answer for each image."""
    try:
        return _ask(_start(program, device), request, images)
    except OSError:
        _start.cache_clear()
        raise


def _ask(process: Popen[bytes], request: str, images: list[Array]) -> tuple[float, list[bytes]]:
    requests, replies = process.stdin, process.stdout
    assert requests
    assert replies
    requests.write(f"{len(images)} {request}\n".encode())
    for image in images:
        requests.write(f"{image.shape[1]} {image.shape[0]}\n".encode())
        requests.write(image.data)
    requests.flush()
    if not (median := replies.readline()):
        raise ChildProcessError(f"it ended with status {process.wait()}")
    return float(median), [replies.read(int(replies.readline())) for _ in images]


@cache
def _start(program: Path, device: str) -> Popen[bytes]:
    """One process serves every row, so CUDA starts once. It ends when its input closes."""
    return Popen([program.absolute(), device, str(ROUNDS), str(TURN_SECONDS)], stdin=PIPE, stdout=PIPE)
