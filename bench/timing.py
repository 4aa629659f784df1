"""Wall-clock medians of warm calls."""

from collections.abc import Callable
from statistics import median
from time import perf_counter

Call = Callable[[], object]

ROUNDS = 7
TURN_SECONDS = 0.03


def medians_ms(*calls: Call, rounds: int = ROUNDS) -> list[float]:
    """Lets the calls take turns, so that a change in the machine's speed reaches them all.

    A turn is many calls, not one: a library's threads spin for a while after its call returns,
    and would take cores from the next library's every call.
    """
    for call in calls:
        _turn(call)
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, seconds in zip(calls, samples, strict=True):
            seconds += _turn(call)
    return [1000 * median(seconds) for seconds in samples]


def _turn(call: Call) -> list[float]:
    seconds: list[float] = []
    end = perf_counter() + TURN_SECONDS
    while not seconds or perf_counter() < end:
        start = perf_counter()
        answer = call()
        seconds.append(perf_counter() - start)
        del answer  # Freed off the clock.
    return seconds
