"""Writes the part of the EPSG dataset that houghly understands, from the copy in pyproj.

python -m bench.write_epsg, and then bench.check_geo
"""

import csv
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyproj
from pyproj import CRS, Transformer
from pyproj.enums import PJType
from pyproj.transformer import TransformerGroup

TABLES = Path(__file__).resolve().parents[1] / "crates/files/src/geo/epsg"
# Codes from here up do not fit GeoTIFF's keys.
USER_DEFINED = 32767
ARC_SECOND = math.radians(1 / 3600)
# In metres.
EARTH_RADIUS, AXIS_TOLERANCE = 6.4e6, 0.5

# The projections and parameters for which proj4rs agrees with PROJ.
METHODS = {"aea", "aeqd", "cass", "cea", "col_urban", "eqc", "eqdc", "eqearth", "krovak", "labrd", "laea", "lcc"}
METHODS |= {"merc", "nzmg", "omerc", "poly", "somerc", "stere", "sterea", "tmerc", "utm"}
PARAMETERS = {"proj", "lat_0", "lat_1", "lat_2", "lat_ts", "lon_0", "lonc", "k", "k_0", "x_0", "y_0", "h_0", "zone"}
PARAMETERS |= {"south", "alpha", "azi", "gamma", "no_uoff", "axis", "R_A"}
# What the other columns and tables hold.
ELSEWHERE = {"datum", "ellps", "a", "b", "rf", "R", "pm", "towgs84", "units", "to_meter", "no_defs", "type"}
PSEUDO_MERCATOR = "Popular Visualisation Pseudo Mercator"

# The steps of a datum shift that move nothing, or only by the prime meridian.
CONVERSIONS = {"axisswap", "cart", "longlat", "noop", "pipeline", "pop", "push", "unitconvert"}
HELMERTS = {"helmert", "molobadekas"}
# Systems that may have no registered shift, but are realisations of the ITRS or within a few metres of one.
GEOCENTRIC = re.compile(
    "ITRF|IGS|IGb|ETRS89|NAD83|SIRGAS|POSGAR|REDGEOMIN|IGD05|LKS-2020|China Geodetic Coordinate System 2000"
    "|Unknown datum based upon the (GRS 1980|WGS 84)"
)

Row = Sequence[object]


def systems(*kinds: PJType) -> Iterator[tuple[int, CRS]]:
    codes = {int(code) for kind in kinds for code in pyproj.get_codes("EPSG", kind, allow_deprecated=True)}
    return ((code, CRS.from_epsg(code)) for code in sorted(codes) if code < USER_DEFINED)


def current(system: CRS) -> CRS:
    """What replaces a deprecated geographic system, if it measures alike. Only that has shifts, and GDAL takes it."""
    successors = system.get_non_deprecated() if system.is_deprecated else []
    if len(successors) != 1:
        return system
    differences = np.subtract(geographic(successors[0])[1:], geographic(system)[1:])
    return successors[0] if (abs(differences) <= (AXIS_TOLERANCE, AXIS_TOLERANCE, 0, 0)).all() else system


def helmert(pipeline: str, is_from_greenwich: bool) -> list[float] | None:
    """The seven parameters of `+towgs84` that do what a pipeline does, if any can."""
    if not set(re.findall(r"\bproj=(\w+)", pipeline)) <= CONVERSIONS | HELMERTS:
        return None
    steps = [step for step in pipeline.split("step") if HELMERTS & set(re.findall(r"proj=(\w+)", step))]
    # PROJ writes a datum's error in longitude as a prime meridian.
    if is_from_greenwich and (offset := re.search(r"\bpm=(\S+)", pipeline)):
        steps.insert(0, f"proj=helmert rz={float(offset[1]) * 3600} convention=position_vector")
    if not steps:
        return [0.0] * 7
    points = np.vstack([np.zeros(3), EARTH_RADIUS * np.eye(3)])
    geocentric = Transformer.from_pipeline(" step ".join(["proj=pipeline", *steps]))
    origin, *axes = np.transpose(geocentric.transform(points[:, 0], points[:, 1], points[:, 2]))
    matrix = np.transpose(axes - origin) / EARTH_RADIUS
    scale = np.trace(matrix) / 3
    turn = (matrix - matrix.T) / (2 * scale * ARC_SECOND)
    return [round(value, 5) + 0.0 for value in (*origin, turn[2, 1], turn[0, 2], turn[1, 0], (scale - 1) * 1e6)]


def shifts(system: CRS) -> list[Row]:
    """Areas and their shifts to WGS 84. As in PROJ, those on land are first, then the most accurate and smallest."""
    try:
        ways = TransformerGroup(current(system).to_2d(), 4326, allow_ballpark=False).transformers
    except IndexError:  # How pyproj fails if PROJ cannot run the best way, and no missing grid is to blame.
        ways = []
    found = []
    for way in ways:
        if way.area_of_use and (parameters := helmert(way.definition, geographic(system)[3] == 0)):
            west, south, east, north = way.area_of_use.bounds
            size = ((east - west) % 360 or 360) * (math.sin(math.radians(north)) - math.sin(math.radians(south)))
            rank = ("- offshore" in way.area_of_use.name, way.accuracy if way.accuracy >= 0 else math.inf, size)
            found.append((rank, (west, south, east, north), " ".join(f"{value:.10g}" for value in parameters)))
    best: dict[tuple[float, ...], str] = {}
    for _, area, shift in sorted(found, key=lambda way: way[0]):
        best.setdefault(area, shift)
    if not best and GEOCENTRIC.match(system.name):
        best[-180, -90, 180, 90] = "0 0 0 0 0 0 0"
    return [(*area, shift) for area, shift in best.items()]


def geographic(system: CRS) -> tuple[int, float, float, float, float]:
    datum, ellipsoid, meridian = system.datum, system.ellipsoid, system.prime_meridian
    assert datum
    assert ellipsoid
    assert meridian
    longitude = math.degrees(meridian.longitude * meridian.unit_conversion_factor)
    unit = math.degrees(system.axis_info[0].unit_conversion_factor)
    return (
        datum.to_json_dict().get("id", {}).get("code"),
        ellipsoid.semi_major_metre,
        ellipsoid.semi_minor_metre,
        longitude,
        unit,
    )


def projected(system: CRS) -> Row | None:
    assert system.geodetic_crs
    assert system.coordinate_operation
    try:
        words = [word[1:].partition("=") for word in system.to_proj4().split()]
    except pyproj.exceptions.CRSError:
        return None
    parameters = {name: value for name, _, value in words if name not in ELSEWHERE}
    directions = {axis.direction for axis in system.axis_info[:2]}
    # At a pole both axes go north, or both south.
    has_known_axes = directions == {"east", "north"} or len(directions) == 1 or "axis" in parameters
    if system.coordinate_operation.method_name == PSEUDO_MERCATOR or parameters.get("nadgrids") == "@null":
        parameters = {"proj": "webmerc"} | {name: parameters[name] for name in ("lon_0", "x_0", "y_0")}
    elif not (parameters["proj"] in METHODS and parameters.keys() <= PARAMETERS and has_known_axes):
        return None
    kept = {name: value for name, value in parameters.items() if (name, value) not in {("x_0", "0"), ("y_0", "0")}}
    text = " ".join(f"+{name}={value}".rstrip("=") for name, value in kept.items())
    return system.geodetic_crs.to_json_dict()["id"]["code"], system.axis_info[0].unit_conversion_factor, text


def write(name: str, heading: str, rows: Iterable[Row]) -> None:
    version = pyproj.database.get_database_metadata("EPSG.VERSION")
    with (TABLES / name).open("w") as file:
        file.write(f"# Written by bench/write_epsg.py from the EPSG Dataset {version}, which IOGP owns.\n{heading}\n")
        cells = ([f"{cell:.14g}" if isinstance(cell, float) else cell for cell in row] for row in rows)
        csv.writer(file, lineterminator="\n").writerows(cells)


def main() -> None:
    # About grids that are not installed, and about what PROJ strings leave out.
    warnings.simplefilter("ignore", UserWarning)
    bases = dict(systems(PJType.GEOGRAPHIC_2D_CRS, PJType.GEOGRAPHIC_3D_CRS))
    bases = {code: base for code, base in bases.items() if base.axis_info[0].unit_name.startswith(("degree", "grad"))}
    rows: Iterable[Row] = ((code, *geographic(base)) for code, base in bases.items())
    write("geographic.csv", "code,datum,semi_major,semi_minor,prime_meridian,degrees_per_unit", rows)
    rows = ((code, *row) for code, system in systems(PJType.PROJECTED_CRS) if (row := projected(system)))
    write("projected.csv", "code,geographic,metres_per_unit,projection", rows)
    units = pyproj.database.get_units_map("EPSG", "linear").values()
    write("units.csv", "code,metres", sorted((int(unit.code), unit.conv_factor) for unit in units))
    rows = ((code, *row) for code, base in bases.items() for row in shifts(base))
    write("shifts.csv", "geographic,west,south,east,north,helmert", rows)


if __name__ == "__main__":
    main()
