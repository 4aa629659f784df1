"""Compares the command's GeoJSON with PROJ, for every EPSG and ESRI system as GDAL writes it.

pip install pyproj rasterio
python -m bench.check_geo target/release/houghly
"""

import argparse
import collections
import contextlib
import functools
import json
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import rasterio
from pyproj import CRS, Transformer
from pyproj.enums import PJType

from .write_epsg import current

SIDE = 48
# The share of an area of use that is left out on each side, where a projection may end.
MARGIN = 0.1
# In metres: what counts as agreement, and what fails the check.
CLOSE, TOLERANCE = 0.01, 25
# In metres. More than this is not explained by a datum's shift.
LARGEST_SHIFT = 1000
FORMS = ["EPSG code", "EPSG in keys", "ESRI code", "PROJ string"]
# What no code has, each for the area of ALPS.
PROJ_STRINGS = [
    "+proj=merc +a=6378137 +b=6378137 +lat_ts=0 +lon_0=0 +x_0=0 +y_0=0 +k=1 +units=m +nadgrids=@null +wktext",
    "+proj=sinu +R=6371007.181",
    "+proj=longlat +ellps=intl +towgs84=-87,-98,-121",
    "+proj=longlat +ellps=WGS84 +pm=paris",
    "+proj=somerc +lat_0=46.9 +lon_0=7.4 +x_0=600000 +ellps=bessel +towgs84=674,15,405",
    "+proj=tmerc +lon_0=28 +pm=ferro +ellps=bessel +towgs84=577.3,90.1,463.9,5.1,1.5,5.3,2.4",
    "+proj=utm +zone=32 +ellps=GRS80 +units=km",
    "+proj=aea +lat_1=44 +lat_2=48 +lon_0=10 +x_0=1000 +datum=WGS84 +to_meter=2.5",
    "+proj=merc +lat_ts=46 +y_0=1000 +datum=WGS84 +units=us-ft",
    "+proj=eqc +lat_ts=46 +lat_0=40 +lon_0=10 +datum=WGS84",
    "+proj=stere +lat_0=46 +lon_0=10 +k=0.99 +datum=WGS84",
]
ALPS = (5, 44, 15, 48)


@dataclass
class Sample:
    form: str
    name: str
    system: CRS
    # What GDAL is given.
    text: str
    # West, south, east and north.
    area: tuple[float, float, float, float]


def samples(every: int) -> Iterator[Sample]:
    yield from (Sample("PROJ string", text, CRS(text), text, ALPS) for text in PROJ_STRINGS)
    kinds = [PJType.GEOGRAPHIC_2D_CRS, PJType.PROJECTED_CRS]
    for entry in pyproj.database.query_crs_info(None, kinds, allow_deprecated=True)[::every]:
        if entry.auth_name not in {"EPSG", "ESRI"} or not entry.area_of_use:
            continue
        name, area = f"{entry.auth_name}:{entry.code}", entry.area_of_use.bounds
        system = CRS(name)
        yield Sample(f"{entry.auth_name} code", name, system, system.to_wkt(), area)
        if entry.auth_name == "EPSG" and system.is_projected:
            # With no code or name of its own, GDAL must spell the projection out.
            nameless = {**system.to_json_dict(), "name": "unnamed"}
            del nameless["id"]
            yield Sample("EPSG in keys", name, system, CRS(nameless).to_wkt(), area)


@functools.cache
def to_wgs84(geographic: str) -> Transformer:
    return Transformer.from_crs(current(CRS(geographic)), 4326, always_xy=True)


def base_of(system: CRS) -> CRS:
    """A shift that is bound to a system would be lost in its own base."""
    base = CRS(4326) if system.is_bound else system.geodetic_crs
    assert base
    return base


def transformers(system: CRS) -> tuple[Transformer, Transformer]:
    """From the system to its base, and on to WGS 84. Apart, since the second is slow to find and is shared."""
    base = base_of(system)
    return Transformer.from_crs(system, base, always_xy=True), to_wgs84(base.to_wkt())


def extent(sample: Sample) -> tuple[float, ...]:
    """The box around the area of use, in the system's own coordinates."""
    west, south, east, north = sample.area
    shares = np.linspace(MARGIN, 1 - MARGIN, 5)
    longitudes, latitudes = np.meshgrid(west + shares * ((east - west) % 360 or 360), south + shares * (north - south))
    base = base_of(sample.system)
    assert base.prime_meridian
    meridian = base.prime_meridian.longitude * base.prime_meridian.unit_conversion_factor
    angles = np.array([np.radians(longitudes) - meridian, np.radians(latitudes)]).reshape(2, -1)
    angles /= base.axis_info[0].unit_conversion_factor
    points = np.array(transformers(sample.system)[0].transform(angles[0], angles[1], direction="INVERSE"))
    points = points[:, np.isfinite(points).all(0)]
    return *points.min(1), *points.max(1)


def write_raster(sample: Sample, path: Path) -> Any:
    """Writes a square that spans the area of use. Gives the affine map, or None if PROJ cannot place the system."""
    try:
        box = extent(sample)
    except (pyproj.exceptions.ProjError, ValueError):
        box = None
    affine = rasterio.transform.from_bounds(*(box or (1, 1, 2, 2)), SIDE, SIDE)
    picture = np.zeros((1, SIDE, SIDE), np.uint8)
    picture[0, 8:-8, 8:-8] = 200
    with rasterio.open(path, "w", "GTiff", SIDE, SIDE, 1, sample.text, affine, "uint8") as raster:
        raster.write(picture)
    return affine if box else None


def is_registered(shift: Transformer, longitude: float, latitude: float) -> bool:
    """Whether PROJ had a shift for the place that it last moved. If not, it makes do with none or with any."""
    try:
        way = shift.get_last_used_operation()
    except pyproj.exceptions.ProjError:  # There was no choice to make.
        way = shift
    if "Ballpark" in way.description or not way.area_of_use:
        return False
    west, south, east, north = way.area_of_use.bounds
    return bool(south <= latitude <= north and (longitude - west) % 360 <= ((east - west) % 360 or 360))


def error(system: CRS, affine: Any, features: list[Any]) -> tuple[float, float]:
    """The greatest distance in metres from a segment's start to PROJ's, within the areas of shifts and beyond."""
    if affine is None or not features:
        return np.inf, 0
    distances = {True: 0.0, False: 0.0}
    unproject, shift = transformers(system)
    for feature in features:
        ends = [affine * tuple(feature["properties"][axis + end] + 0.5 for axis in "xy") for end in "12"]
        places = [unproject.transform(*end) for end in ends]
        back = [unproject.transform(*place, direction="INVERSE") for place in places]
        if not np.allclose(back, ends, rtol=0, atol=1):  # It reaches off the map.
            continue
        truth, metres = shift.transform(*places[0]), np.inf
        if geometry := feature["geometry"]:
            lines = [geometry["coordinates"]] if geometry["type"] == "LineString" else geometry["coordinates"]
            if (np.abs(np.concatenate(lines)) <= (180, 90)).all():
                metres = pyproj.Geod(ellps="WGS84").inv(*truth, *lines[0][0])[2]
        is_judged = is_registered(shift, *truth) or not metres < LARGEST_SHIFT
        distances[is_judged] = max(distances[is_judged], metres)
    return distances[True], distances[False]


def search(command: Path, folder: Path, names: list[str]) -> tuple[dict[str, list[Any]], dict[str, str]]:
    """The features of each raster, and the reason for each refusal."""
    words = [str(command.resolve()), "segments", *names, "--device", "cpu", "-o", "all.geojson"]
    messages = subprocess.run(words, cwd=folder, capture_output=True, text=True).stderr
    found = collections.defaultdict(list)
    for feature in json.loads((folder / "all.geojson").read_text())["features"]:
        found[feature["properties"]["source"]].append(feature)
    return found, dict(re.findall(r"(\d+\.tif).*?, but (.*);", messages))


def check(command: Path, folder: Path, every: int) -> bool:
    chosen, affines = {}, {}
    for index, sample in enumerate(samples(every)):
        with contextlib.suppress(rasterio.errors.CRSError):  # GDAL cannot write it.
            name = f"{index}.tif"
            affines[name], chosen[name] = write_raster(sample, folder / name), sample
    found, refusals = search(command, folder, list(chosen))
    errors: dict[str, list[float]] = {form: [] for form in FORMS}
    refused, extrapolated = collections.Counter[str](), []
    for name, sample in chosen.items():
        label = f"{sample.form}, {sample.name}, {sample.system.name}"
        if name in refusals:
            refused[sample.form] += 1
            print(f"{label}: refused, as {refusals[name]}")
            continue
        within, beyond = error(sample.system, affines[name], found[name])
        if within > TOLERANCE:
            # The keys cannot say all that a system can, and then the file means what GDAL reads from it.
            with rasterio.open(folder / name) as raster:
                within, beyond = error(CRS(raster.crs.to_wkt()), affines[name], found[name])
            print(f"{label}: compared with what GDAL reads back")
        errors[sample.form].append(within)
        extrapolated.append(beyond)
        if max(within, beyond) > CLOSE:
            print(f"{label}: {within:.2f} m, and {beyond:.2f} m where PROJ has no shift")

    print(f"\nPROJ {pyproj.proj_version_str}, GDAL {rasterio.__gdal_version__}")
    print("| Written as | Refused | Placed | Within 1 cm | Within 2 m | Worst, in m |\n|---|--:|--:|--:|--:|--:|")
    for form, values in errors.items():
        close, near = (sum(value <= limit for value in values) for limit in (CLOSE, 2))
        print(f"| {form} | {refused[form]} | {len(values)} | {close} | {near} | {max(values, default=0):.1f} |")
    differing = sum(metres > 2 for metres in extrapolated)
    print(f"Where PROJ has no shift, {differing} differ by more than 2 m, and by up to {max(extrapolated):.0f} m")
    return all(value <= TOLERANCE for values in errors.values() for value in values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="check only one system in N")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, rasterio.Env(GDAL_PAM_ENABLED=False, OSR_USE_NON_DEPRECATED=False):
        sys.exit(not check(arguments.command, Path(folder), arguments.every))


if __name__ == "__main__":
    main()
