"""What to call in the place of another library's function."""

_CALLS = {
    "imread": "houghly.read(path)",
    "imwrite": "cv2.imwrite(path, picture[..., ::-1]) or Pillow, as houghly's pictures are RGB arrays",
    "write": "cv2.imwrite(path, picture[..., ::-1]) or Pillow, as houghly's pictures are RGB arrays",
    "canny": "houghly.edges(image), or houghly.cv2.Canny for exactly OpenCV's result",
    "houghlines": "houghly.lines(image), or houghly.cv2.HoughLines for exactly OpenCV's result",
    "houghlinesp": "houghly.segments(image)",
    "createlinesegmentdetector": "houghly.segments(image)",
    "houghcircles": "houghly.circles(image)",
    "findcontours": "houghly.contours(image)",
    "fitellipse": "houghly.ellipses(image)",
    "drawcontours": "houghly.draw(image, rows)",
    "matchtemplate": "houghly.Template(part).find(image)",
    "match": "houghly.Template(part).find(image)",
    "solvepnp": "houghly.Model(mesh).find(image)",
    "pose": "houghly.Model(mesh).find(image)",
}


def missing(module: str, name: str) -> AttributeError:
    """The error for an attribute that a module lacks."""
    message = f"module {module!r} has no attribute {name!r}"
    if call := _CALLS.get(name.replace("_", "").lower()):
        return AttributeError(f"{message}; use {call}")
    if module == "houghly.cv2":
        return AttributeError(f"{message}; it has only Canny and HoughLines, so import OpenCV's own cv2 for the rest")
    if name == "ray":
        return AttributeError(f"{message}; run `import houghly.ray` first")
    return AttributeError(message)
