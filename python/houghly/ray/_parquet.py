"""Writes one Parquet file, whole or not at all."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import houghly
from houghly.ray._inputs import AnyPath, decode_path

_MAGIC = b"PAR1"


class Summary(NamedTuple):
    """What a run wrote."""

    files: int
    shapes: int
    failed: int
    """How many of the files have an error row."""


class Output:
    """Making one checks that the file can be written, so that no run fails for that at its end."""

    def __init__(self, path: AnyPath, overwrite: bool) -> None:
        self._path = Path(decode_path("output", path))
        self._overwrite = overwrite
        self._draft = self._path.absolute().parent / f".houghly-{secrets.token_hex(8)}"
        try:
            self._check_place()
            self._draft.touch()
            self._draft.unlink()
        except OSError as cause:
            raise houghly.Error(f"output: cannot write {str(self._path)!r}: {cause.strerror}") from cause

    def _check_place(self) -> None:
        if not os.path.lexists(self._path):
            return
        # No input is Parquet, so none can be lost.
        if not self._holds_parquet():
            raise houghly.Error(f"output: {str(self._path)!r} exists and is not a Parquet file")
        if not self._overwrite:
            raise houghly.Error(f"output: {str(self._path)!r} exists; pass overwrite=True to replace it")

    def _holds_parquet(self) -> bool:
        if not self._path.is_file():
            return False
        with self._path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC

    def write(self, schema: pa.Schema, tables: Iterable[pa.Table], files: int) -> Summary:
        try:
            with self._draft.open("xb") as draft:
                shapes, failed = _stream(draft, schema, tables)
        except BaseException:
            self._draft.unlink(missing_ok=True)
            raise
        try:
            # Another run may have taken the name meanwhile.
            self._check_place()
        except houghly.Error as error:
            raise houghly.Error(f"{error}. This run's rows are in {str(self._draft)!r}") from None
        self._draft.replace(self._path)
        return Summary(files, shapes, failed)


def _stream(file: BinaryIO, schema: pa.Schema, tables: Iterable[pa.Table]) -> tuple[int, int]:
    shapes = failed = 0
    with pq.ParquetWriter(file, schema) as writer:
        for table in tables:
            writer.write_table(table)
            shapes += len(table) - table["rank"].null_count
            failed += len(table) - table["error"].null_count
    file.flush()
    os.fsync(file.fileno())
    return shapes, failed
