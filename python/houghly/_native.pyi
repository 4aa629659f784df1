import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, Self, SupportsIndex, TypeAlias, TypedDict, TypeVar, Unpack, final, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

__all__ = [
    "Canny",
    "DeviceInfo",
    "Error",
    "GpuArray",
    "HoughLines",
    "HoughLinesWithAccumulator",
    "Model",
    "Outlines",
    "Plan",
    "PoseMap",
    "Template",
    "Windows",
    "__version__",
    "accumulator",
    "angle",
    "check_options",
    "circles",
    "contours",
    "crossing",
    "cuts",
    "declarations",
    "devices",
    "distance",
    "draw",
    "draw_accumulator",
    "edges",
    "edges_seen",
    "ellipses",
    "find_each",
    "iris",
    "lines",
    "lines3d",
    "measure",
    "other_options",
    "page_count",
    "read",
    "release_memory",
    "run_command",
    "search_folder",
    "segments",
    "set_threads",
    "unwrap_iris",
    "upload",
]
__version__: str

class _Tensor(Protocol):
    def __dlpack_device__(self) -> Any: ...

class _SupportsArray(Protocol):
    def __array__(self) -> Any: ...

class _HasArrayInterface(Protocol):
    @property
    def __array_interface__(self) -> Any: ...

class _Columns(Protocol):
    def keys(self) -> Any: ...
    def __getitem__(self, name: str, /) -> Any: ...

_T = TypeVar("_T")
_Host: TypeAlias = NDArray[Any] | _HasArrayInterface | memoryview
_Image: TypeAlias = _Host | _Tensor | _SupportsArray
# Sequence rather than list, which is invariant. At run time it is a list or a tuple. A stack is an _Image.
_Images: TypeAlias = Sequence[_Image]
# One value, or in a batch a list with one for each image. None is the default.
_Each: TypeAlias = _T | Sequence[_T | None] | None
_Required: TypeAlias = _T | Sequence[_T]
_Device: TypeAlias = str | DeviceInfo | None
_Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_Cloud: TypeAlias = _Path | _Host | _Tensor | _SupportsArray
_FromEdges: TypeAlias = Literal["lines", "segments", "circles", "ellipses"]
_Axes: TypeAlias = Literal["HW", "HWC", "CHW", "NHW", "NHWC", "NCHW"] | None
_Errors: TypeAlias = Literal["raise", "return"]
_Raise: TypeAlias = Literal["raise"]
_Bytes: TypeAlias = NDArray[np.uint8]
_Floats: TypeAlias = NDArray[np.float32]
_Rows: TypeAlias = NDArray[np.void]
_Shapes: TypeAlias = _Rows | np.void | _Columns | Sequence[np.void | _Columns]
_Range: TypeAlias = float | tuple[float | None, float | None]
_Color: TypeAlias = str | Sequence[int] | NDArray[np.integer[Any]]
_Best: TypeAlias = tuple[_Floats, NDArray[np.uint32]]
_Votes: TypeAlias = NDArray[np.uint32]

class _OnDevice(TypedDict, total=False):
    device: _Device

class _WithAxes(_OnDevice, total=False):
    axes: _Axes

class _ImageOptions(_WithAxes, total=False):
    mask: _Each[_Image]

class _Camera(_OnDevice, total=False):
    camera: ArrayLike | None
    distortion: ArrayLike | None

class _Plane(_ImageOptions, _Camera, total=False):
    plane: Sequence[ArrayLike] | None

class _CloudFile(_OnDevice, total=False):
    classes: int | Iterable[int] | None
    columns: Iterable[str] | Iterable[int] | None

class _Frames(_ImageOptions, total=False):
    fps: float | None

# From here on, `cargo xtask stubs` writes.
_Tiled: TypeAlias = Literal["lines", "segments", "circles", "ellipses"]

class _EdgeOptions(_ImageOptions, total=False):
    low: _Each[float]
    high: _Each[float]
    sigma: _Each[float]
    norm: _Each[Literal["l1", "l2"]]
    sensitivity: _Each[float]

class _ContourOptions(_ImageOptions, total=False):
    min_length: _Each[float]
    low: _Each[float]
    high: _Each[float]
    sigma: _Each[float]
    norm: _Each[Literal["l1", "l2"]]
    sensitivity: _Each[float]

class _LineOptions(_ImageOptions, total=False):
    min_votes: _Each[int]
    rho_step: _Each[float]
    theta_step_deg: _Each[float]
    theta_range_deg: _Each[_Range]
    low: _Each[float]
    high: _Each[float]
    sigma: _Each[float]
    norm: _Each[Literal["l1", "l2"]]
    sensitivity: _Each[float]
    min_score: _Each[float]
    limit: _Each[int]

class _SegmentOptions(_ImageOptions, total=False):
    min_length: _Each[float]
    max_gap: _Each[float]
    low: _Each[float]
    high: _Each[float]
    sigma: _Each[float]
    norm: _Each[Literal["l1", "l2"]]
    sensitivity: _Each[float]
    min_score: _Each[float]
    limit: _Each[int]

class _CircleOptions(_ImageOptions, total=False):
    radius: _Each[_Range]
    polarity: _Each[Literal["bright", "dark"]]
    outermost: _Each[bool]
    min_distance: _Each[float]
    exhaustive: _Each[bool]
    low: _Each[float]
    high: _Each[float]
    sigma: _Each[float]
    norm: _Each[Literal["l1", "l2"]]
    sensitivity: _Each[float]
    min_score: _Each[float]
    limit: _Each[int]

class _EllipseOptions(_ImageOptions, total=False):
    radius: _Each[_Range]
    min_ratio: _Each[float]
    polarity: _Each[Literal["bright", "dark"]]
    outermost: _Each[bool]
    min_distance: _Each[float]
    low: _Each[float]
    high: _Each[float]
    sigma: _Each[float]
    norm: _Each[Literal["l1", "l2"]]
    sensitivity: _Each[float]
    min_score: _Each[float]
    limit: _Each[int]

class _IrisOptions(_ImageOptions, total=False):
    sensitivity: _Each[float]
    min_score: _Each[float]
    limit: _Each[int]

class _MatchOptions(_ImageOptions, total=False):
    exhaustive: _Each[bool]
    min_score: _Each[float]
    max_overlap: _Each[float]
    compete: _Each[bool]
    limit: _Each[int]

class _OutlineOptions(_ImageOptions, total=False):
    exhaustive: _Each[bool]
    low: _Each[float]
    high: _Each[float]
    sigma: _Each[float]
    norm: _Each[Literal["l1", "l2"]]
    sensitivity: _Each[float]
    min_score: _Each[float]
    limit: _Each[int]

class _PoseOptions(_ImageOptions, total=False):
    exhaustive: _Each[bool]
    sensitivity: _Each[float]
    min_score: _Each[float]
    limit: _Each[int]

class _CutOptions(_Frames, total=False):
    angle_deg: _Range | None
    scale: _Range | None
    angle_step_deg: float | None
    scale_step: float | None
    sensitivity: float | None
    min_score: float | None
    limit: int | None

class _Line3dOptions(_CloudFile, total=False):
    tolerance: float | None
    min_points: int | None
    min_score: float | None
    limit: int | None

class _TemplateOptions(_ImageOptions, total=False):
    angle_deg: _Range | None
    scale: _Range | None
    angle_step_deg: float | None
    scale_step: float | None
    low: float | None
    high: float | None
    sigma: float | None
    norm: Literal["l1", "l2"] | None
    sensitivity: float | None
    any_contrast: bool | None

class _ModelOptions(_Camera, total=False):
    distance: _Range | None
    view: ArrayLike | None
    view_angle_deg: _Range | None

class _UnwrapOptions(_WithAxes, total=False):
    width: _Each[int]
    height: _Each[int]

class _MeasureOptions(_Plane, total=False):
    reach: _Each[float]
    polarity: _Each[Literal["bright", "dark"]]
    pixel_size: _Each[float]

@overload
def contours(image: _Image, *, errors: _Raise = "raise", **options: Unpack[_ContourOptions]) -> _Rows: ...
@overload
def contours(image: _Images, *, errors: _Raise = "raise", **options: Unpack[_ContourOptions]) -> list[_Rows]: ...
@overload
def contours(image: _Image | _Images, *, errors: _Errors = "raise", **options: Unpack[_ContourOptions]) -> Any: ...
@overload
def lines(
    image: _Image | None = None,
    *,
    edges: _Image | None = None,
    errors: _Raise = "raise",
    **options: Unpack[_LineOptions],
) -> _Rows: ...
@overload
def lines(
    image: _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Raise = "raise",
    **options: Unpack[_LineOptions],
) -> list[_Rows]: ...
@overload
def lines(
    image: _Image | _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Errors = "raise",
    **options: Unpack[_LineOptions],
) -> Any: ...
@overload
def segments(
    image: _Image | None = None,
    *,
    edges: _Image | None = None,
    errors: _Raise = "raise",
    **options: Unpack[_SegmentOptions],
) -> _Rows: ...
@overload
def segments(
    image: _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Raise = "raise",
    **options: Unpack[_SegmentOptions],
) -> list[_Rows]: ...
@overload
def segments(
    image: _Image | _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Errors = "raise",
    **options: Unpack[_SegmentOptions],
) -> Any: ...
@overload
def circles(
    image: _Image | None = None,
    *,
    edges: _Image | None = None,
    errors: _Raise = "raise",
    **options: Unpack[_CircleOptions],
) -> _Rows: ...
@overload
def circles(
    image: _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Raise = "raise",
    **options: Unpack[_CircleOptions],
) -> list[_Rows]: ...
@overload
def circles(
    image: _Image | _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Errors = "raise",
    **options: Unpack[_CircleOptions],
) -> Any: ...
@overload
def ellipses(
    image: _Image | None = None,
    *,
    edges: _Image | None = None,
    errors: _Raise = "raise",
    **options: Unpack[_EllipseOptions],
) -> _Rows: ...
@overload
def ellipses(
    image: _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Raise = "raise",
    **options: Unpack[_EllipseOptions],
) -> list[_Rows]: ...
@overload
def ellipses(
    image: _Image | _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Errors = "raise",
    **options: Unpack[_EllipseOptions],
) -> Any: ...
@overload
def iris(image: _Image, *, errors: _Raise = "raise", **options: Unpack[_IrisOptions]) -> _Rows: ...
@overload
def iris(image: _Images, *, errors: _Raise = "raise", **options: Unpack[_IrisOptions]) -> list[_Rows]: ...
@overload
def iris(image: _Image | _Images, *, errors: _Errors = "raise", **options: Unpack[_IrisOptions]) -> Any: ...

# Up to here, `cargo xtask stubs` writes.

class Error(ValueError):
    index: int | None
    partial: Any

@final
class DeviceInfo:
    @property
    def device(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def memory_bytes(self) -> int | None: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class GpuArray:
    @property
    def shape(self) -> tuple[int, ...]: ...
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

@final
class Template:
    def __new__(
        cls, image: _Image | None = None, *, edges: _Image | None = None, **options: Unpack[_TemplateOptions]
    ) -> Self: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def edges(self) -> _Bytes: ...
    @overload
    def find(self, scene: _Image, *, errors: _Raise = "raise", **options: Unpack[_MatchOptions]) -> _Rows: ...
    @overload
    def find(self, scene: _Images, *, errors: _Raise = "raise", **options: Unpack[_MatchOptions]) -> list[_Rows]: ...
    @overload
    def find(self, scene: _Image | _Images, *, errors: _Errors = "raise", **options: Unpack[_MatchOptions]) -> Any: ...
    def outline(self, row: _Rows | np.void) -> NDArray[np.float64]: ...
    def place(self, shapes: _Shapes, match: _Rows | np.void) -> _Rows: ...

@final
class Plan:
    def __new__(cls, path: str | os.PathLike[str], *, device: _Device = None) -> Self: ...
    @overload
    def inspect(self, image: _Image, *, errors: _Raise = "raise", **options: Unpack[_ImageOptions]) -> _Rows: ...
    @overload
    def inspect(self, image: _Images, *, errors: _Raise = "raise", **options: Unpack[_ImageOptions]) -> list[_Rows]: ...
    @overload
    def inspect(
        self, image: _Image | _Images, *, errors: _Errors = "raise", **options: Unpack[_ImageOptions]
    ) -> Any: ...
    def draw(self, image: _Image, **options: Unpack[_ImageOptions]) -> _Bytes: ...

@final
class Windows:
    def __new__(
        cls,
        path: str | os.PathLike[str],
        detector: _Tiled | Template,
        *,
        window: int | None = None,
        color: bool = True,
        colour: bool | None = None,
        page: int | None = None,
        band: int | None = None,
        **options: Any,
    ) -> Self: ...
    def __len__(self) -> int: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    def search(self, index: int, *, device: _Device = None) -> _Rows: ...
    def merge(self, parts: Iterable[_Rows]) -> _Rows: ...
    def run(self, *, device: _Device = None) -> _Rows: ...

@final
class PoseMap:
    @property
    def score(self) -> _Floats: ...
    def pose(self, x: SupportsIndex, y: SupportsIndex) -> np.void | None: ...

@final
class Model:
    def __new__(
        cls, mesh: str | os.PathLike[str] | tuple[ArrayLike, ArrayLike], **options: Unpack[_ModelOptions]
    ) -> Self: ...
    @property
    def centre(self) -> NDArray[np.float64]: ...
    @property
    def center(self) -> NDArray[np.float64]: ...
    @property
    def radius(self) -> float: ...
    @property
    def symmetries(self) -> NDArray[np.float64]: ...
    @property
    def view_count(self) -> int: ...
    @overload
    def find(self, scene: _Image, *, errors: _Raise = "raise", **options: Unpack[_PoseOptions]) -> _Rows: ...
    @overload
    def find(self, scene: _Images, *, errors: _Raise = "raise", **options: Unpack[_PoseOptions]) -> list[_Rows]: ...
    @overload
    def find(self, scene: _Image | _Images, *, errors: _Errors = "raise", **options: Unpack[_PoseOptions]) -> Any: ...
    @overload
    def map(self, scene: _Image, *, errors: _Raise = "raise", **options: Unpack[_ImageOptions]) -> PoseMap: ...
    @overload
    def map(self, scene: _Images, *, errors: _Raise = "raise", **options: Unpack[_ImageOptions]) -> list[PoseMap]: ...
    @overload
    def map(self, scene: _Image | _Images, *, errors: _Errors = "raise", **options: Unpack[_ImageOptions]) -> Any: ...
    def outline(self, row: _Rows | np.void, shape: Sequence[int] | None = None) -> NDArray[np.float64]: ...

@final
class Outlines:
    def __new__(cls, outlines: Sequence[ArrayLike] | NDArray[np.integer[Any]]) -> Self: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> NDArray[np.int32]: ...
    @overload
    def find(
        self,
        scene: _Image | None = None,
        *,
        edges: _Image | None = None,
        errors: _Raise = "raise",
        **options: Unpack[_OutlineOptions],
    ) -> _Rows: ...
    @overload
    def find(
        self,
        scene: _Images | None = None,
        *,
        edges: _Each[_Image] = None,
        errors: _Raise = "raise",
        **options: Unpack[_OutlineOptions],
    ) -> list[_Rows]: ...
    @overload
    def find(
        self,
        scene: _Image | _Images | None = None,
        *,
        edges: _Each[_Image] = None,
        errors: _Errors = "raise",
        **options: Unpack[_OutlineOptions],
    ) -> Any: ...
    @overload
    def map(
        self,
        scene: _Image | None = None,
        *,
        edges: _Image | None = None,
        errors: _Raise = "raise",
        **options: Unpack[_EdgeOptions],
    ) -> _Best: ...
    @overload
    def map(
        self,
        scene: _Images | None = None,
        *,
        edges: _Each[_Image] = None,
        errors: _Raise = "raise",
        **options: Unpack[_EdgeOptions],
    ) -> list[_Best]: ...
    @overload
    def map(
        self,
        scene: _Image | _Images | None = None,
        *,
        edges: _Each[_Image] = None,
        errors: _Errors = "raise",
        **options: Unpack[_EdgeOptions],
    ) -> Any: ...

def devices() -> list[DeviceInfo]: ...
def release_memory() -> None: ...
def set_threads(count: int) -> None: ...
def page_count(path: str | os.PathLike[str]) -> int: ...
def upload(image: _Image, *, axes: _Axes = None, device: _Device = None) -> GpuArray: ...
def search_folder(folder: str | os.PathLike[str], wanted: str) -> list[tuple[str, str | None]]: ...
def declarations() -> list[dict[str, Any]]: ...
def other_options() -> list[dict[str, Any]]: ...
def check_options(name: str, options: dict[str, Any]) -> np.dtype[np.void]: ...
def run_command(args: Sequence[str]) -> int: ...
def draw(
    image: _Image,
    result: _Image | _Shapes,
    *,
    color: _Color | Iterable[_Color] | None = None,
    colour: _Color | Iterable[_Color] | None = None,
    width: float | None = None,
    labels: bool | str | Iterable[object] | None = None,
    template: Template | None = None,
    model: Model | None = None,
    axes: _Axes = None,
) -> _Bytes: ...
def distance(a: _Shapes, b: _Shapes) -> tuple[Any, Any]: ...
def angle(a: _Shapes, b: _Shapes) -> tuple[Any, Any]: ...
def crossing(a: _Shapes, b: _Shapes) -> Any: ...
@overload
def measure(
    image: _Image, shapes: _Shapes, *, errors: _Raise = "raise", **options: Unpack[_MeasureOptions]
) -> _Rows: ...
@overload
def measure(
    image: _Images, shapes: _Required[_Shapes], *, errors: _Raise = "raise", **options: Unpack[_MeasureOptions]
) -> list[_Rows]: ...
@overload
def measure(
    image: _Image | _Images,
    shapes: _Required[_Shapes],
    *,
    errors: _Errors = "raise",
    **options: Unpack[_MeasureOptions],
) -> Any: ...
def draw_accumulator(votes: _Votes) -> _Bytes: ...
@overload
def read(
    path: str | os.PathLike[str],
    *,
    page: int | Literal["all"] | None = None,
    band: int | None = None,
    color: bool = False,
    colour: bool | None = None,
    with_mask: Literal[False] = False,
) -> NDArray[Any]: ...
@overload
def read(
    path: str | os.PathLike[str],
    *,
    page: int | Literal["all"] | None = None,
    band: int | None = None,
    color: bool = False,
    colour: bool | None = None,
    with_mask: Literal[True],
) -> tuple[NDArray[Any], _Bytes | None]: ...

# The last overload of an image function covers errors="return", and edge maps whose type depends on where a
# tensor's memory is.
@overload
def edges(
    image: _Host, *, out: _Bytes | None = None, errors: _Raise = "raise", **options: Unpack[_EdgeOptions]
) -> _Bytes: ...
@overload
def edges(
    image: Sequence[_Host], *, out: _Each[_Bytes] = None, errors: _Raise = "raise", **options: Unpack[_EdgeOptions]
) -> list[_Bytes]: ...
@overload
def edges(
    image: _Image | _Images, *, out: _Each[_Image] = None, errors: _Errors = "raise", **options: Unpack[_EdgeOptions]
) -> Any: ...
@overload
def accumulator(
    image: _Image | None = None,
    *,
    edges: _Image | None = None,
    errors: _Raise = "raise",
    **options: Unpack[_LineOptions],
) -> _Votes: ...
@overload
def accumulator(
    image: _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Raise = "raise",
    **options: Unpack[_LineOptions],
) -> list[_Votes]: ...
@overload
def accumulator(
    image: _Image | _Images | None = None,
    *,
    edges: _Each[_Image] = None,
    errors: _Errors = "raise",
    **options: Unpack[_LineOptions],
) -> Any: ...
@overload
def edges_seen(
    detector: _FromEdges,
    image: _Image,
    *,
    mask: _Each[_Image] = None,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
    **options: Any,
) -> _Bytes: ...
@overload
def edges_seen(
    detector: _FromEdges,
    image: _Images,
    *,
    mask: _Each[_Image] = None,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
    **options: Any,
) -> list[_Bytes]: ...
@overload
def edges_seen(
    detector: _FromEdges,
    image: _Image | _Images,
    *,
    mask: _Each[_Image] = None,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Errors = "raise",
    **options: Any,
) -> Any: ...
@overload
def unwrap_iris(
    image: _Image, row: _Rows | np.void, *, errors: _Raise = "raise", **options: Unpack[_UnwrapOptions]
) -> NDArray[Any]: ...
@overload
def unwrap_iris(
    image: _Images, row: _Required[_Rows | np.void], *, errors: _Raise = "raise", **options: Unpack[_UnwrapOptions]
) -> list[NDArray[Any]]: ...
@overload
def unwrap_iris(
    image: _Image | _Images,
    row: _Required[_Rows | np.void],
    *,
    errors: _Errors = "raise",
    **options: Unpack[_UnwrapOptions],
) -> Any: ...
@overload
def find_each(
    templates: Sequence[Template], scene: _Image, *, errors: _Raise = "raise", **options: Unpack[_MatchOptions]
) -> list[_Rows]: ...
@overload
def find_each(
    templates: Sequence[Template], scene: _Images, *, errors: _Raise = "raise", **options: Unpack[_MatchOptions]
) -> list[list[_Rows]]: ...
@overload
def find_each(
    templates: Sequence[Template],
    scene: _Image | _Images,
    *,
    errors: _Errors = "raise",
    **options: Unpack[_MatchOptions],
) -> Any: ...
@overload
def lines3d(
    points: _Cloud, *, labels: Literal[False] | None = None, errors: _Raise = "raise", **options: Unpack[_Line3dOptions]
) -> _Rows: ...
@overload
def lines3d(
    points: _Cloud, *, labels: Literal[True], errors: _Raise = "raise", **options: Unpack[_Line3dOptions]
) -> tuple[_Rows, NDArray[np.int32]]: ...
@overload
def lines3d(
    points: _Cloud | Sequence[_Cloud] | ArrayLike,
    *,
    labels: bool | None = None,
    errors: _Errors = "raise",
    **options: Unpack[_Line3dOptions],
) -> Any: ...
@overload
def cuts(
    video: _Path | _Image | Iterable[_Image], *, motion: Literal[False] | None = None, **options: Unpack[_CutOptions]
) -> _Rows: ...
@overload
def cuts(
    video: _Path | _Image | Iterable[_Image], *, motion: Literal[True], **options: Unpack[_CutOptions]
) -> tuple[_Rows, _Rows]: ...
@overload
def Canny(
    image: _Host,
    threshold1: float,
    threshold2: float,
    edges: _Bytes | None = None,
    apertureSize: int = 3,
    L2gradient: bool = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
) -> _Bytes: ...
@overload
def Canny(
    image: Sequence[_Host],
    threshold1: _Required[float],
    threshold2: _Required[float],
    edges: _Each[_Bytes] = None,
    apertureSize: _Required[int] = 3,
    L2gradient: _Required[bool] = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
) -> list[_Bytes]: ...
@overload
def Canny(
    image: _Image | _Images,
    threshold1: _Required[float],
    threshold2: _Required[float],
    edges: _Each[_Image] = None,
    apertureSize: _Required[int] = 3,
    L2gradient: _Required[bool] = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Errors = "raise",
) -> Any: ...
@overload
def HoughLines(
    image: _Image,
    rho: float,
    theta: float,
    threshold: int,
    lines: NDArray[Any] | None = None,
    srn: float = 0,
    stn: float = 0,
    min_theta: float = 0,
    max_theta: float = ...,
    use_edgeval: bool = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
) -> NDArray[Any]: ...
@overload
def HoughLines(
    image: _Images,
    rho: _Required[float],
    theta: _Required[float],
    threshold: _Required[int],
    lines: NDArray[Any] | None = None,
    srn: float = 0,
    stn: float = 0,
    min_theta: _Required[float] = 0,
    max_theta: _Required[float] = ...,
    use_edgeval: bool = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
) -> list[_Floats]: ...
@overload
def HoughLines(
    image: _Image | _Images,
    rho: _Required[float],
    theta: _Required[float],
    threshold: _Required[int],
    lines: NDArray[Any] | None = None,
    srn: float = 0,
    stn: float = 0,
    min_theta: _Required[float] = 0,
    max_theta: _Required[float] = ...,
    use_edgeval: bool = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Errors = "raise",
) -> Any: ...
@overload
def HoughLinesWithAccumulator(
    image: _Image,
    rho: float,
    theta: float,
    threshold: int,
    lines: NDArray[Any] | None = None,
    srn: float = 0,
    stn: float = 0,
    min_theta: float = 0,
    max_theta: float = ...,
    use_edgeval: bool = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
) -> NDArray[Any]: ...
@overload
def HoughLinesWithAccumulator(
    image: _Images,
    rho: _Required[float],
    theta: _Required[float],
    threshold: _Required[int],
    lines: NDArray[Any] | None = None,
    srn: float = 0,
    stn: float = 0,
    min_theta: _Required[float] = 0,
    max_theta: _Required[float] = ...,
    use_edgeval: bool = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Raise = "raise",
) -> list[_Floats]: ...
@overload
def HoughLinesWithAccumulator(
    image: _Image | _Images,
    rho: _Required[float],
    theta: _Required[float],
    threshold: _Required[int],
    lines: NDArray[Any] | None = None,
    srn: float = 0,
    stn: float = 0,
    min_theta: _Required[float] = 0,
    max_theta: _Required[float] = ...,
    use_edgeval: bool = False,
    *,
    axes: _Axes = None,
    device: _Device = None,
    errors: _Errors = "raise",
) -> Any: ...
