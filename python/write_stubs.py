"""Writes what must be known before the module runs: its stubs, its exports, and the keywords in fixed docstrings.

All of it comes from the library's registry. `cargo xtask stubs` builds the module and runs this.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from houghly import _native

ROOT = Path(__file__).resolve().parents[1]
STUBS = ROOT / "python/houghly/_native.pyi"
PACKAGE = ROOT / "python/houghly/__init__.py"
MACROS = ROOT / "crates/python/src/generated.rs"

NOT_EXPORTED = {"check_options", "declarations", "other_options", "run_command", "search_folder"}
IN_CV2 = {"Canny", "HoughLines", "HoughLinesWithAccumulator"}
OTHER_KEYWORDS = {
    "CutOptions": "_Frames",
    "Line3dOptions": "_CloudFile",
    "MeasureOptions": "_Plane",
    "ModelOptions": "_Camera",
    "UnwrapOptions": "_WithAxes",
}
"""The hand-written class of the keywords that go with a struct's, where it is not `_ImageOptions`."""
WITHOUT_BATCHES = {"CutOptions", "Line3dOptions", "ModelOptions", "TemplateOptions"}
OVERLOADED = {("CutOptions", "motion")}
"""It decides the type of the result, so the function's stubs spell it out."""


def typed_dict(options: dict[str, Any]) -> str:
    name = options["name"]
    form = "{} | None" if name in WITHOUT_BATCHES else "_Each[{}]"
    keys = [
        f"    {key}: {form.format(kind)}\n" for key, kind in options["annotations"] if (name, key) not in OVERLOADED
    ]
    return f"class _{name}({OTHER_KEYWORDS.get(name, '_ImageOptions')}, total=False):\n{''.join(keys)}\n"


def overloads(detector: dict[str, Any]) -> str:
    text = ""
    for image, edges, errors, result in [
        ("_Image", "_Image | None", "_Raise", "_Rows"),
        ("_Images", "_Each[_Image]", "_Raise", "list[_Rows]"),
        ("_Image | _Images", "_Each[_Image]", "_Errors", "Any"),
    ]:
        leading = f"{image} | None = None, *, edges: {edges} = None" if detector["takes_edge_maps"] else f"{image}, *"
        keywords = f'errors: {errors} = "raise", **options: Unpack[_{detector["options"]["name"]}]'
        text += f"@overload\ndef {detector['name']}(image: {leading}, {keywords}) -> {result}: ...\n"
    return text


def macros(option_sets: list[dict[str, Any]]) -> str:
    """Only the arms that a hand-written docstring uses."""
    sources = "".join(path.read_text() for path in MACROS.parent.rglob("*.rs"))
    text = "//! The library's options, for docstrings that are written by hand. `cargo xtask stubs` writes this file.\n"
    for macro, key in [("keywords", "keywords"), ("option_help", "help")]:
        used = [options for options in option_sets if f"{macro}!({options['name']})" in sources]
        literals = {options["name"]: json.dumps(options[key], ensure_ascii=False) for options in used}
        arms = "".join(f"    ({name}) => {{\n        {literal}\n    }};\n" for name, literal in literals.items())
        text += f"\nmacro_rules! {macro} {{\n{arms}}}\npub(crate) use {macro};\n"
    return text


def rewritten(path: Path, parts: dict[tuple[str, str], str]) -> str:
    """The file, formatted, with new text between each pair of marks."""
    text = path.read_text()
    for (start, end), part in parts.items():
        before, rest = text.split(start, 1)
        text = before + start + part + rest[rest.index(end) :]
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(path)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True, cwd=ROOT).stdout


def listed(names: set[str]) -> str:
    return "".join(f'"{name}",' for name in sorted(names))


def contents() -> dict[Path, str]:
    """What each file should hold."""
    detectors = _native.declarations()
    option_sets = [detector["options"] for detector in detectors] + _native.other_options()
    tiled = [detector["name"] for detector in detectors if detector["is_tiled"]]
    stubs = f"_Tiled: TypeAlias = Literal{tiled}\n\n" + "".join(map(typed_dict, option_sets))
    stubs += "".join(overloads(detector) for detector in detectors if detector["is_generated"])
    names = set(_native.__all__)
    exported = names - NOT_EXPORTED - IN_CV2
    every_name = ("__all__ = [", "]")
    generated = ("# From here on, `cargo xtask stubs` writes.\n", "# Up to here")
    imports = ("from houghly._native import (", ")")
    return {
        STUBS: rewritten(STUBS, {every_name: listed(names), generated: stubs}),
        PACKAGE: rewritten(PACKAGE, {imports: ",".join(sorted(exported)), every_name: listed(exported | {"cv2"})}),
        MACROS: macros(option_sets),
    }


if __name__ == "__main__":
    for path, text in contents().items():
        if text != path.read_text():
            path.write_text(text)
