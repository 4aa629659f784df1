"""Writes the synthetic samples. Run `python -m samples.render` in the repository's root."""

import subprocess
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from scipy.spatial.transform import Rotation
from scipy.special import ndtr

from bench import solids
from bench.workloads import Array, read_grey, read_rgb

SAMPLES = Path(__file__).parent


def as_bytes(image: Array) -> Array:
    return image.round().clip(0, 255).astype(np.uint8)


def photograph(name: str, image: Array, rng: np.random.Generator) -> None:
    """Saves a scene with a camera's blur, noise and compression."""
    noisy = cv2.GaussianBlur(image, (0, 0), 0.6) + rng.normal(0, 2, image.shape)
    PIL.Image.fromarray(as_bytes(noisy)).save(SAMPLES / name, quality=85)


def eye(rng: np.random.Generator) -> None:
    """A pupil at (204, 152) of radius 27, in an iris at (200, 150) of radius 78, under a lid, lashes and a glint."""
    y, x = np.mgrid[:300, :400]
    radius, turn = np.hypot(x - 200, y - 150), np.arctan2(y - 150, x - 200)
    fibres = sum(np.cos(count * turn + rng.uniform(0, 7) + radius / 25) for count in rng.integers(9, 70, 14))
    image = 215 - 0.25 * radius
    image += (100 + 4 * fibres - image) * ndtr((78 - radius) / 2)
    image += (22 - image) * ndtr(27 - np.hypot(x - 204, y - 152))
    image += (255 - image) * ndtr(6 - np.hypot(x - 188, y - 136))
    upper, lower = 92 + (x - 200) ** 2 / 380, 232 - (x - 200) ** 2 / 520
    skin = 160 + 120 * cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), 5) - 45 * np.exp(-abs(y - upper + 35) / 7)
    image += (skin - image) * ndtr(np.maximum(upper - y, y - lower) / 1.5)
    lashes = np.zeros(x.shape, np.uint8)
    for root in rng.integers(45, 355, 110).tolist():
        tip = root + (root - 200) // 7 + int(rng.integers(-8, 9)), int(upper[0, root] + rng.uniform(-32, 16))
        cv2.line(lashes, (root, int(upper[0, root])), tip, (190,), 1, cv2.LINE_AA)
    photograph("eye.jpg", image * (1 - lashes / 255), rng)


def parts(rng: np.random.Generator) -> None:
    """A spanner, and five copies over a photograph: two that cross, and one that the border cuts."""
    large = np.zeros((240, 640), np.uint8)
    cv2.line(large, (110, 120), (550, 120), (255,), 52)
    for centre, radius, level in ((110, 120), 84, 255), ((550, 120), 60, 255), ((550, 120), 30, 0):
        cv2.circle(large, centre, radius, (level,), -1)
    cv2.fillPoly(large, [np.array([(0, 55), (125, 88), (108, 152), (0, 123)])], (0,))
    shape = cv2.resize(large, (160, 60), interpolation=cv2.INTER_AREA) / 255
    PIL.Image.fromarray(as_bytes(60 + 140 * shape)).save(SAMPLES / "spanner.png")

    image = 0.7 * read_grey(SAMPLES / "brick.png")[:384] * np.linspace(0.6, 1.3, 512)
    for x, y, angle in (110, 90, 30), (340, 110, 200), (360, 130, 115), (190, 280, 305), (455, 300, 10):
        placement = cv2.getRotationMatrix2D((79.5, 29.5), angle, 1) + np.array([(0, 0, x - 79.5), (0, 0, y - 29.5)])
        image += (rng.uniform(160, 230) - image) * cv2.warpAffine(shape, placement, (512, 384))
    photograph("spanners.jpg", image, rng)


def plates(rng: np.random.Generator) -> None:
    """A plate of 18 x 9 mm at 0.1 mm a pixel, and four copies. One's bore is 4.1 mm, not 4, and one has no pin hole."""

    def cover(u: Array, v: Array, bore: float = 20, pin: float = 10) -> Array:
        corner = np.hypot(np.maximum(abs(u) - 82, 0), np.maximum(abs(v) - 37, 0)) - 8
        outside = [corner, (u + v - 105) / np.sqrt(2), bore - np.hypot(u + 45, v), pin - np.hypot(u - 45, v + 10)]
        return np.asarray(0.5 - np.max(outside, 0)).clip(0, 1)

    v, u = np.mgrid[-60:61, -105:106]
    PIL.Image.fromarray(as_bytes(cv2.GaussianBlur(50 + 140 * cover(u, v), (0, 0), 0.7))).save(SAMPLES / "plate.png")

    y, x = np.mgrid[:480, :640]
    image = 50 + 60 * cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), 3)
    for x0, y0, angle, holes in (
        (160, 120, 8, ()),
        (470, 130, 200, (20.5,)),
        (170, 350, -30, (20, -1)),
        (480, 345, 65, ()),
    ):
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        image += (190 - image) * cover((x - x0) * cos - (y - y0) * sin, (x - x0) * sin + (y - y0) * cos, *holes)
    photograph("plates.jpg", cv2.GaussianBlur(image * np.linspace(0.7, 1.15, 640), (0, 0), 1), rng)


def page(rng: np.random.Generator) -> None:
    """A table with 7 level rules 60 pixels apart and 4 upright ones, turned 3.5 degrees counter-clockwise."""
    sheet = np.full((640, 520), 235, np.uint8)
    rules, columns = range(160, 521, 60), (60, 260, 360, 460)
    cv2.putText(sheet, "Delivery note 2041", (60, 110), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (40,), 2, cv2.LINE_AA)
    for top, name in zip(rules, ["Spanner", "Washer", "Hex bolt", "Plate", "Dowel pin", "Bearing"], strict=False):
        texts = name, str(rng.integers(1, 200)), f"{rng.uniform(1, 90):.2f}"
        for left, text in zip(columns, texts, strict=False):
            cv2.putText(sheet, text, (left + 14, top + 38), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (40,), 1, cv2.LINE_AA)
    sheet[rules, 60:461] = sheet[160:521, columns] = 20
    turn = cv2.getRotationMatrix2D((259.5, 319.5), 3.5, 1)
    turned = cv2.warpAffine(sheet, turn, (520, 640), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    photograph("page.jpg", turned * np.linspace(1, 0.7, 520), rng)


def cups(rng: np.random.Generator) -> None:
    """The benchmark's cup, and two copies over a photograph, 480 and 560 mm ahead of its camera."""
    cup = solids.SOLIDS["cup"]
    with (SAMPLES / "cup.obj").open("w") as mesh:
        np.savetxt(mesh, cup.vertices, "v %.2f %.2f %.2f")
        np.savetxt(mesh, cup.triangles + 1, "f %d %d %d")
    image, light = cv2.resize(read_rgb(SAMPLES / "rocket.jpg"), solids.SIZE).astype(float), np.array([2, -2, -1]) / 3
    for angles, place, colour in [
        ((20, 120, 10), (-110, 40, 480), (230, 120, 90)),
        ((160, 55, -35), (120, -50, 560), (220, 220, 235)),
    ]:
        rotation = Rotation.from_euler("zxz", angles, degrees=True).as_matrix()
        solids.paint(image, cup, rotation, np.array(place), np.array(colour), light)
    photograph("cups.jpg", image, rng)


def film() -> None:
    """Three panning shots. Frame 30 is a cut, 60 to 79 are mixed in a dissolve, and 110 to 129 in a fade."""

    def shot(name: str, first: int) -> Array:
        photo = cv2.resize(read_rgb(SAMPLES / name), (400, 300), interpolation=cv2.INTER_AREA).astype(float)
        lefts = (np.arange(135) - first).clip(0, 80)
        return np.array([photo[20:260, left : left + 320] for left in lefts])

    def ramp(first: int, last: int) -> Array:
        return np.interp(np.arange(135), (first - 1, last + 1), (0, 1))[:, None, None, None]

    frames = shot("camera.png", 30)
    frames[:30] = shot("rocket.jpg", -20)[:30]
    frames += (shot("coins.png", 55) - frames) * ramp(60, 79)
    frames *= 1 - ramp(110, 129)
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "320x240", "-r", "25", "-i", "-"]
    command = ["ffmpeg", "-v", "error", "-y", *raw, "-pix_fmt", "yuv420p", "-crf", "27", str(SAMPLES / "film.mp4")]
    subprocess.run(command, input=as_bytes(frames).tobytes(), check=True)


def tracks(rng: np.random.Generator) -> None:
    """Six tracks of 100 points, three of them from one vertex, among 900 stray points."""
    ends = rng.uniform(0, 100, (6, 2, 3))
    ends[:3, 0] = 50
    on_tracks = [start + rng.random((100, 1)) * (end - start) + rng.normal(0, 0.4, (100, 3)) for start, end in ends]
    points = rng.permutation(np.vstack([*on_tracks, rng.uniform(0, 100, (900, 3))]))
    np.savetxt(SAMPLES / "tracks.csv", points, "%.2f", ",", header="x,y,z", comments="")


def survey(rng: np.random.Generator) -> None:
    """Twelve tanks beside a road, as a GeoTIFF in UTM zone 31N with half-metre pixels."""
    y, x = np.mgrid[:600, :600]
    image = 90 - 40 * ndtr(9 - abs(y - 480 - 0.1 * x))
    for cell in range(12):
        centre = np.array([90 + 140 * (cell % 4), 80 + 140 * (cell // 4)]) + rng.uniform(-15, 15, 2)
        image += 110 * ndtr(rng.uniform(15, 50) - np.hypot(x - centre[0], y - centre[1]))
    scale, tie_point, keys = 33550, 33922, 34735
    tags = {
        scale: (0.5, 0.5, 0.0),
        tie_point: (0.0, 0.0, 0.0, 580_000.0, 5_755_000.0, 0.0),
        keys: (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32631),
    }
    PIL.Image.fromarray(as_bytes(image)).save(SAMPLES / "survey.tif", compression="tiff_adobe_deflate", tiffinfo=tags)


if __name__ == "__main__":
    for write in eye, parts, plates, page, cups, tracks, survey:
        write(np.random.default_rng(0))
    film()
