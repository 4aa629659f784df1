"""From paths, folders, globs or a Ray dataset to a list of files."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ray.data import Dataset

import houghly
from houghly._native import search_folder

AnyPath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Inputs: TypeAlias = AnyPath | Iterable[AnyPath] | Dataset


class File(NamedTuple):
    source: str
    """As the user would write it, with each byte that is not UTF-8 spelled `\\xNN`."""
    path: bytes
    """Absolute, since a worker has its own working directory."""
    problem: str | None
    """What went wrong while it was listed."""

    @classmethod
    def at(cls, path: str, problem: str | None = None) -> "File":
        source = os.fsencode(path).decode(errors="backslashreplace")
        return cls(source, os.fsencode(Path(path).absolute()), problem and f"{source}: {problem}")

    def checked_path(self) -> str:
        if self.problem:
            raise houghly.Error(self.problem)
        return os.fsdecode(self.path)


def decode_path(argument: str, path: object) -> str:
    if not isinstance(path, str | bytes | os.PathLike) or not os.fspath(path):
        raise houghly.Error(f"{argument}: {path!r:.60} is not a path")
    return os.fsdecode(path)


def list_files(inputs: Inputs, wanted: str) -> list[File]:
    """Each file once, in order. Folders are searched for the `wanted` kind, as the command does."""
    if isinstance(inputs, Dataset):
        if "path" not in (inputs.columns() or ["path"]):
            raise houghly.Error(f"inputs: the dataset needs a 'path' column, and has {inputs.columns()}")
        return _once_each(File.at(decode_path("inputs", path)) for path in _paths_in_order(inputs))
    arguments = inputs if isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes) else [inputs]
    return _once_each(file for path in arguments for file in _expand(decode_path("inputs", path), wanted))


def _paths_in_order(dataset: Dataset) -> list[object]:
    """Unless it is told otherwise, Ray gives blocks as they finish. The option belongs to the caller's dataset."""
    options = dataset.context.execution_options
    callers_choice, options.preserve_order = options.preserve_order, True
    try:
        return [row["path"] for row in dataset.select_columns(["path"]).iter_rows()]
    finally:
        options.preserve_order = callers_choice


def _once_each(files: Iterable[File]) -> list[File]:
    """A file that is named as `a.png`, `./a.png` and by its absolute path keeps the first spelling."""
    first: dict[bytes, File] = {}
    for file in files:
        first.setdefault(file.path, file)
    return list(first.values())


def _expand(argument: str, wanted: str) -> Iterator[File]:
    # A file may well be named `a[1].png`.
    is_pattern = glob.escape(argument) != argument and not os.path.lexists(argument)
    paths = sorted(glob.glob(argument, recursive=True)) if is_pattern else [argument]  # noqa: PTH207
    if not paths:
        yield File.at(argument, "no file matches")
    for path in paths:
        # Unlike `Path.is_dir`, this leaves every fault to the reading of the file.
        if os.path.isdir(path):  # noqa: PTH112
            yield from (File.at(*found) for found in search_folder(path, wanted))
        else:
            yield File.at(path)
