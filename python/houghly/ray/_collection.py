"""Images that stay in the workers' memory from one query to the next."""

import functools
import itertools
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, NamedTuple, Self

import pyarrow as pa
import ray

import houghly
from houghly.ray._cluster import RETRIES, Workers, held_gpus
from houghly.ray._detector import Detector, NameOrPrepared, Reader, Scene, either_spelling
from houghly.ray._inputs import File, Inputs, list_files
from houghly.ray._table import table_of

_GPU_PART_FOR_IMAGES = 0.75
"""The rest is left for the searches."""


class Share(NamedTuple):
    """What one worker holds."""

    node: str
    process: int
    files: int
    gpu_bytes: int
    host_bytes: int


class Collection:
    """Images read once and dealt out to workers, which keep them in GPU memory, or without a GPU in host memory.

    A worker that dies is started again, and reads its share anew. `color`, `page` and `band` are as for
    `houghly.read`, and the other arguments as for `detect`. The images are dealt out once, among the nodes that
    are up. Use it in a `with` block, or call `close`.
    """

    def __init__(
        self,
        inputs: Inputs,
        *,
        color: bool | None = None,
        colour: bool | None = None,
        page: int | None = None,
        band: int | None = None,
        workers: int | None = None,
        device: str | None = None,
    ) -> None:
        reader = Reader(either_spelling(color, colour, default=False), page, band)
        files = list_files(inputs, "images")
        plan = Workers.plan(workers, device)
        count = min(plan.count, len(files))
        # A holder idles between queries, so it reserves no cores.
        holder = ray.remote(Holder).options(
            num_cpus=0, num_gpus=plan.gpus, scheduling_strategy="SPREAD", max_restarts=-1, max_task_retries=RETRIES
        )
        self._length = len(files)
        # A restart needs the constructor's arguments, which last only as long as a reference to them.
        self._lists = [ray.put(files[first::count]) for first in range(count)]
        self._holders: list[Any] | None = [holder.remote(share, reader, plan) for share in self._lists]
        held_gpus[self] = count * plan.gpus
        try:
            self.shares()
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return self._length

    def find(self, detector: NameOrPrepared, **options: Any) -> pa.Table:
        """Search every image, and give the rows that `detect` would write."""
        checked = Detector(detector, options)
        if checked.reads != "images":
            raise houghly.Error(f"detector: {detector!r} reads no images")
        query = pickle.dumps(checked)
        answers = ray.get([holder.find.remote(query) for holder in self._open_holders()])
        tables = [checked.schema.empty_table()]
        for position in range(len(self)):
            turn, holder = divmod(position, len(answers))
            rows, starts = answers[holder]
            tables.append(rows[starts[turn] : starts[turn + 1]])
        return pa.concat_tables(tables).combine_chunks()

    def shares(self) -> list[Share]:
        """What each worker holds, and where."""
        return list(ray.get([holder.share.remote() for holder in self._open_holders()]))

    def close(self) -> None:
        """End the workers, which frees their memory and GPUs."""
        holders, self._holders = self._holders or [], None
        held_gpus.pop(self, None)
        for holder in holders if ray.is_initialized() else []:
            ray.kill(holder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_holders(self) -> list[Any]:
        if self._holders is None:
            raise houghly.Error("the collection is closed")
        return self._holders


class Holder:
    """The worker. All its state comes from its constructor, which Ray runs again after a death."""

    def __init__(self, files: list[File], reader: Reader, workers: Workers) -> None:
        self._files, self._reader = files, reader
        self._device = workers.settle()
        memory = houghly.devices()[1].memory_bytes if self._device == "cuda" else None
        self._gpu_limit = _GPU_PART_FOR_IMAGES * (memory or 0)
        self._gpu_bytes = self._host_bytes = 0
        self._placing = Lock()
        with ThreadPoolExecutor(workers.threads) as threads:
            self._held = list(threads.map(self._load, files))

    def _load(self, file: File) -> Scene | houghly.Error:
        scene = self._reader.read(file)
        with self._placing:
            return self._place(scene) if isinstance(scene, Scene) else scene

    def _place(self, scene: Scene) -> Scene:
        size = scene.host_bytes()
        if self._gpu_bytes + size <= self._gpu_limit:
            try:
                scene = Scene(*(None if array is None else houghly.upload(array, device="cuda") for array in scene))
            except houghly.Error:
                # Another program has the rest of the GPU.
                self._gpu_limit = self._gpu_bytes
            else:
                self._gpu_bytes += size
                return scene
        self._host_bytes += size
        return scene

    def share(self) -> Share:
        node = ray.util.get_node_ip_address()
        return Share(node, os.getpid(), len(self._files), self._gpu_bytes, self._host_bytes)

    def find(self, query: bytes) -> tuple[pa.Table, list[int]]:
        """The rows of all the files, and where each file's rows start and the last's end."""
        detector = _load_detector(query)
        found = zip(self._files, detector.search_scenes(self._held, self._device), strict=True)
        tables = [table_of(detector.schema, file.source, outcome) for file, outcome in found]
        return pa.concat_tables(tables).combine_chunks(), [0, *itertools.accumulate(map(len, tables))]


@functools.lru_cache(maxsize=4)
def _load_detector(query: bytes) -> Detector:
    """Unpickling prepares a template or a model again, which a repeated query need not wait for."""
    detector: Detector = pickle.loads(query)
    return detector
