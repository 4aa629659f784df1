"""A job is one houghly call with its options, and the rule for whether an answer is right."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from bench.timing import ROUNDS, Call, medians_ms
from bench.workloads import Array


class WrongAnswerError(Exception):
    """An answer differs from the reference, so its time does not count."""


@dataclass(frozen=True)
class Job:
    name: str
    ours: Callable[..., Any]
    """Takes an image or a list of them, and `device=`."""
    timer: str
    """The same call, in the words of crates/cli/examples/timer.rs."""
    opencv: Callable[[Array], Array] | None = None
    """What `ours` must equal. Without it, the reference is `ours` on the CPU, image by image."""
    out_keyword: str | None = None
    """For a job that gives an edge map, the argument that takes the map to write into."""

    def expected(self, source: Array | list[Array]) -> list[bytes]:
        reference = self.opencv or partial(self.ours, device="cpu")
        with ThreadPoolExecutor() as pool:
            expected = as_bytes(list(pool.map(reference, as_batch(source))))
        if not self.opencv and not any(any(answer) for answer in expected):
            raise WrongAnswerError("nothing was found in a photograph")
        return expected


def as_batch(source: Array | list[Array]) -> list[Array]:
    return source if isinstance(source, list) else [source]


def as_bytes(answer: Any) -> list[bytes]:
    """One string for each image. Devices agree bit for bit, so bytes are what is compared."""
    return [(item.cpu().numpy() if hasattr(item, "cpu") else item).tobytes() for item in as_batch(answer)]


def check(answers: list[bytes], expected: list[bytes], language: str) -> None:
    if len(answers) != len(expected):
        raise WrongAnswerError(f"{language} gave {len(answers)} answers for {len(expected)} images")
    if wrong := [index for index, answer in enumerate(answers) if answer != expected[index]]:
        raise WrongAnswerError(
            f"{language} is wrong on {len(wrong)} of {len(expected)} images, first at index {wrong[0]}"
        )


def checked_medians_ms(expected: list[bytes], ours: Call, *peers: Call, rounds: int = ROUNDS) -> list[float]:
    """Checks a first call, and a call that reuses the scratch memory of all the timed ones."""
    check(as_bytes(ours()), expected, "Python")
    times = medians_ms(ours, *peers, rounds=rounds)
    check(as_bytes(ours()), expected, "Python")
    return times
