"""A detector with its options, in a form that travels to the workers."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

import houghly
from houghly._native import check_options, declarations
from houghly.ray._batches import batches
from houghly.ray._inputs import File
from houghly.ray._table import Outcome, schema_of

Prepared: TypeAlias = houghly.Template | houghly.Outlines | houghly.Model
NameOrPrepared: TypeAlias = str | Prepared

_READS = {detector["name"]: detector["reads"] for detector in declarations() if not detector["is_prepared"]}
_UNFIT_OPTIONS = ("mask", "edges", "out", "axes", "errors", "fps", "motion", "labels", "device")
"""They describe one input in memory, or change what the call returns."""
_EDGE_MAP_BYTES = 128 << 20
"""About the most that the maps of one batch take, while their pixels are counted."""


class Scene(NamedTuple):
    """Arrays on the host or a GPU."""

    image: Any
    mask: Any

    def host_bytes(self) -> int:
        return sum(array.nbytes for array in self if array is not None)


def either_spelling(color: bool | None, colour: bool | None, *, default: bool) -> bool:
    if color is not None and colour is not None:
        raise TypeError("give color= or colour=, not both")
    return next(given for given in (color, colour, default) if given is not None)


@dataclass(frozen=True)
class Reader:
    colour: bool
    page: int | None
    band: int | None

    def __post_init__(self) -> None:
        for name, value in self.selection().items():
            if not hasattr(value, "__index__") or operator.index(value) < 0:
                raise houghly.Error(f"{name}: must be an integer that is not negative, not {value!r}")

    def selection(self) -> dict[str, Any]:
        return {name: value for name, value in [("page", self.page), ("band", self.band)] if value is not None}

    def read(self, file: File) -> Scene | houghly.Error:
        try:
            return Scene(*houghly.read(file.checked_path(), colour=self.colour, with_mask=True, **self.selection()))
        except houghly.Error as error:
            return error


class Detector:
    """Making one checks its options."""

    def __init__(self, target: NameOrPrepared, options: dict[str, Any]) -> None:
        if not (isinstance(target, Prepared) or (isinstance(target, str) and target in _READS)):
            names = ", ".join(map(repr, _READS))
            raise houghly.Error(f"detector: must be {names}, a Template, Outlines or a Model, not {target!r:.60}")
        for name in _UNFIT_OPTIONS:
            if name in options:
                raise houghly.Error(f"{name}: is not an option of a search through files")
        self.target = target
        self.reads = _READS[target] if isinstance(target, str) else "images"
        # In a batch, a list would be a value for each image rather than a range.
        self.options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in options.items()
        }
        self._dtype = check_options(target if isinstance(target, str) else type(target).__name__, self.options)
        self.schema: pa.Schema = schema_of(self._dtype)

    def _call(self, subject: Any, **settings: Any) -> Any:
        function = getattr(houghly, self.target) if isinstance(self.target, str) else self.target.find
        return function(subject, **self.options | settings)

    def search_file(self, file: File, device: str) -> Outcome:
        """For a video or a cloud."""
        try:
            found: Outcome = self._call(file.checked_path(), device=device)
        except houghly.Error as error:
            return error
        return found

    def search_scenes(self, read: Sequence[Scene | houghly.Error], device: str) -> list[Outcome]:
        """One batch. A file that could not be read keeps its error."""
        scenes = [scene for scene in read if isinstance(scene, Scene)]
        found = self._count_edges(scenes, device) if self.target == "edges" else iter(self._batch(scenes, device))
        return [next(found) if isinstance(scene, Scene) else scene for scene in read]

    def _batch(self, scenes: Sequence[Scene], device: str, **settings: Any) -> Any:
        images, masks = [scene.image for scene in scenes], [scene.mask for scene in scenes]
        return self._call(images, mask=masks, device=device, errors="return", **settings)

    def _count_edges(self, scenes: Sequence[Scene], device: str) -> Iterator[Outcome]:
        for batch in batches(scenes, lambda scene: math.prod(scene.image.shape[:2]), _EDGE_MAP_BYTES):
            # With `out`, the map of an image on a GPU comes to the host too.
            maps = [np.empty(scene.image.shape[:2], np.uint8) for scene in batch]
            for found in self._batch(batch, device, out=maps):
                yield found if isinstance(found, houghly.Error) else np.array([(np.count_nonzero(found),)], self._dtype)
