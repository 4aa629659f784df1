"""Cuts a stream of images into batches that share the library's launches, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")


def batches(items: Iterable[_T], bytes_of: Callable[[_T], int], enough_bytes: int) -> Iterator[list[_T]]:
    """Runs of items, each of which ends with the item that brings it to `enough_bytes`."""
    batch: list[_T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += bytes_of(item)
        if total >= enough_bytes:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def map_ahead(threads: Executor, function: Callable[[_T], _R], items: Iterable[_T], lead: int) -> Iterator[_R]:
    """`threads.map`, but never more than `lead` items ahead of its reader."""
    pending: deque[Future[_R]] = deque()
    for item in items:
        pending.append(threads.submit(function, item))
        if len(pending) > lead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
