"""One pass of a detector over files or windows, on Ray Data."""

import math
import pickle
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import pyarrow as pa
import ray.data

import houghly
from houghly.ray._batches import batches, map_ahead
from houghly.ray._cluster import RETRIES, Workers
from houghly.ray._detector import Detector, NameOrPrepared, Reader, Scene, either_spelling
from houghly.ray._inputs import AnyPath, File, Inputs, list_files
from houghly.ray._parquet import Output, Summary
from houghly.ray._table import Outcome, table_of

_MOST_IMAGES_PER_TASK = 256
"""Enough to hide the milliseconds that Ray spends on a task, and little to do again if a worker dies."""
_TASKS_PER_WORKER = 8
"""At least this many, so that the workers finish together."""
_BATCH_BYTES_PER_THREAD = 16 << 20
"""The pixels that a worker gathers for one call of the library."""
_ROW_GROUP = 1 << 16


def detect(
    inputs: Inputs,
    detector: NameOrPrepared,
    output: AnyPath,
    *,
    window: int | Literal["auto"] | None = None,
    color: bool | None = None,
    colour: bool | None = None,
    page: int | None = None,
    band: int | None = None,
    workers: int | None = None,
    device: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Summary:
    """Run a detector over files, or over the windows of one raster, and write its rows to a Parquet file.

    Args:
        inputs: A path, folder or glob, any number of them, or a Ray dataset with a `path` column.
        detector: The name of a detector's function, such as "circles", or a `Template`, `Outlines` or `Model`.
        output: The file to write, on this machine. It appears once it is complete.
        window: The side in pixels, or "auto", of the windows in which the workers share one raster.
        color, colour, page, band: As for `houghly.read`, but colour is read by default.
        workers: The most workers to use, which an autoscaling cluster grows towards. By default there is one for each
            GPU that is up, or without any for each core.
        device: "auto", "cpu" or "cuda". The default is $HOUGHLY_DEVICE, or else "auto".
        overwrite: Whether to replace a Parquet file at `output`.
        options: The detector's own.

    The columns are `source`, `rank`, the detector's fields and `error`. A file that is bad, or has nothing in it, has
    a row with no rank.
    """
    checked = Detector(detector, options)
    reader = Reader(either_spelling(color, colour, default=True), page, band)
    if checked.reads != "images" and reader.selection():
        raise houghly.Error(f"{' and '.join(reader.selection())}: {detector!r} reads no images")
    destination = Output(output, overwrite)
    files = list_files(inputs, checked.reads)

    if window is None:
        tables = _search_files(files, checked, reader, Workers.plan(workers, device))
    else:
        plan = _plan_windows(files, checked, reader, window)
        outcome = _search_windows(plan, Workers.plan(workers, device))
        tables = iter([table_of(checked.schema, files[0].source, outcome)])
    return destination.write(checked.schema, tables, len(files))


def _map(items: list[dict[str, Any]], per_task: int, worker: type, job: object, workers: Workers) -> Any:
    """The tables that a pool of `worker` makes of the items, in order.

    The job travels as a pickle, because loading one prepares its detector, which must wait for the worker's device.
    """
    tasks = min(len(items), max(math.ceil(len(items) / per_task), _TASKS_PER_WORKER * workers.most))
    # Ray Data asks an autoscaler for nodes while the pool is busy and below its most, and fills them as they come.
    pool = ray.data.ActorPoolStrategy(min_size=min(workers.count, tasks), max_size=min(workers.most, tasks))
    with warnings.catch_warnings():
        # It is about `max_task_retries`, which every supported release has.
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
        dataset = ray.data.from_items(items, override_num_blocks=tasks).map_batches(
            worker,
            fn_constructor_args=(pickle.dumps(job), workers),
            batch_size=len(items) // tasks,
            batch_format="pyarrow",
            compute=pool,
            num_cpus=workers.cores,
            num_gpus=workers.gpus,
            max_task_retries=RETRIES,
        )
    dataset.context.execution_options.preserve_order = True
    return dataset.iter_batches(batch_size=_ROW_GROUP, batch_format="pyarrow")


def _search_files(files: list[File], detector: Detector, reader: Reader, workers: Workers) -> Iterator[pa.Table]:
    if files:
        per_task = _MOST_IMAGES_PER_TASK if detector.reads == "images" else 1
        yield from _map([file._asdict() for file in files], per_task, SearchFiles, (detector, reader), workers)


class SearchFiles:
    def __init__(self, job: bytes, workers: Workers) -> None:
        self._device = workers.settle()
        self._detector, self._reader = pickle.loads(job)
        # It takes many cores to decode as fast as one GPU searches.
        self._threads, self._thread_count = ThreadPoolExecutor(workers.threads), workers.threads

    def __call__(self, listed: pa.Table) -> pa.Table:
        files = [File(**row) for row in listed.to_pylist()]
        found = zip(files, self._search(files), strict=True)
        return pa.concat_tables(table_of(self._detector.schema, file.source, outcome) for file, outcome in found)

    def _search(self, files: list[File]) -> Iterator[Outcome]:
        if self._detector.reads != "images":
            yield from (self._detector.search_file(file, self._device) for file in files)
            return
        # The threads go on decoding while a batch is searched.
        scenes = map_ahead(self._threads, self._reader.read, files, lead=self._thread_count)
        for batch in batches(scenes, _bytes_of, self._thread_count * _BATCH_BYTES_PER_THREAD):
            yield from self._detector.search_scenes(batch, self._device)


def _bytes_of(read: Scene | houghly.Error) -> int:
    return read.host_bytes() if isinstance(read, Scene) else 0


def _plan_windows(files: list[File], detector: Detector, reader: Reader, window: int | str) -> "houghly.Windows":
    if len(files) != 1:
        raise houghly.Error(f"window: needs exactly one raster, not {len(files)} files")
    side = None if window == "auto" else window
    options = {"window": side, "colour": reader.colour, **reader.selection(), **detector.options}
    target: Any = detector.target
    return houghly.Windows(files[0].checked_path(), target, **options)


def _search_windows(plan: "houghly.Windows", workers: Workers) -> Outcome:
    parts = []
    for table in _map([{"index": index} for index in range(len(plan))], 1, SearchWindows, plan, workers):
        parts += [pickle.loads(part) for part in table["part"].to_pylist()]
    # Shapes cannot be joined across a window that is missing.
    failure = next((part for part in parts if isinstance(part, houghly.Error)), None)
    return plan.merge(parts) if failure is None else failure


class SearchWindows:
    def __init__(self, job: bytes, workers: Workers) -> None:
        self._device = workers.settle()
        self._plan: houghly.Windows = pickle.loads(job)

    def __call__(self, windows: pa.Table) -> pa.Table:
        return pa.table({"part": [pickle.dumps(self._search(index)) for index in windows["index"].to_pylist()]})

    def _search(self, index: int) -> Outcome:
        try:
            return self._plan.search(index, device=self._device)
        except houghly.Error as error:
            return error
