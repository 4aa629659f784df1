"""A detector with its options, in a form that travels to the workers."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

import houghly
from houghly._native import check_options, declarations
from houghly.ray._inputs import File
from houghly.ray._table import Outcome, schema_of

Prepared: TypeAlias = houghly.Template | houghly.Outlines | houghly.Model
NameOrPrepared: TypeAlias = str | Prepared

_READS = {detector["name"]: detector["reads"] for detector in declarations() if not detector["is_prepared"]}
_UNFIT_OPTIONS = ("mask", "edges", "out", "errors", "fps", "motion", "labels", "device")
"""They describe one input in memory, or change what the call returns."""


class Scene(NamedTuple):
    """Arrays on the host or a GPU."""

    image: Any
    mask: Any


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

    def read(self, file: File) -> Scene:
        return Scene(*houghly.read(file.checked_path(), colour=self.colour, with_mask=True, **self.selection()))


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

    def search_file(self, file: File, reader: Reader, device: str) -> Outcome:
        try:
            if self.reads == "images":
                return self.search_scenes([reader.read(file)], device)[0]
            found: Outcome = self._call(file.checked_path(), device=device)
        except houghly.Error as error:
            return error
        return found

    def search_scenes(self, scenes: Sequence[Scene], device: str) -> list[Outcome]:
        if self.target == "edges":
            return [self._count_edges(scene, device) for scene in scenes]
        images, masks = [scene.image for scene in scenes], [scene.mask for scene in scenes]
        return list(self._call(images, mask=masks, device=device, errors="return"))

    def _count_edges(self, scene: Scene, device: str) -> Outcome:
        # With `out`, the map of an image on a GPU comes to the host too.
        edge_map = np.empty(scene.image.shape[:2], np.uint8)
        found = self._call(scene.image, mask=scene.mask, out=edge_map, device=device, errors="return")
        return found if isinstance(found, houghly.Error) else np.array([(np.count_nonzero(edge_map),)], self._dtype)
