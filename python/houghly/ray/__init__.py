"""Any detector over many files or one huge raster, on a Ray cluster or on this machine alone.

`detect` runs once and writes Parquet. `Collection` keeps images in the workers' GPUs for many queries.
"""

from importlib.util import find_spec

if missing := [name for name in ("ray", "pyarrow", "pandas") if find_spec(name) is None]:
    raise ModuleNotFoundError(f'houghly.ray needs Ray Data: pip install "houghly[ray]" ({missing[0]} is missing)')

from houghly.ray._collection import Collection, Share
from houghly.ray._detect import detect
from houghly.ray._parquet import Summary

__all__ = ["Collection", "Share", "Summary", "detect"]
