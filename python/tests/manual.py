"""Runs the examples of the manual and of docstrings."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import houghly
from scenes import ROOT

PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "crates/*/README.md", "samples/*.md")
    for path in ROOT.glob(pattern)
)

RUST_DOCTESTS = ("crates/houghly/README.md", "docs/rust.md")


def blocks(page):
    """The language and the code of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def run_session(text, name, names):
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert attempted > 0
    assert failed == 0


def run_shell(script):
    """The installed command stands in for one that Cargo builds. `cargo xtask package` tries the ways to install."""
    lines = script.replace("cargo run --release -p houghly-cli --", "houghly").splitlines()
    commands = [line for line in lines if not line.startswith(("cargo ", "pip "))]
    script = "\n".join(['houghly() { "$PYTHON" -m houghly "$@"; }', *commands])
    settings = {"PYTHON": sys.executable, "PYTHONPATH": str(Path(houghly.__file__).resolve().parents[1])}
    subprocess.run(["sh", "-ec", script], env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)


def run_page(page, *, with_torch=False):
    """Runs in the working directory, which gets the samples. A page's Python blocks are one session."""
    Path("samples").symlink_to(ROOT / "samples")
    session = ""
    for language, code in blocks(page):
        if language == "sh":
            run_shell(code)
        elif language == "toml" and page not in RUST_DOCTESTS:
            assert any(code in plan.read_text() for plan in Path("samples").glob("*.toml")), "it is in no sample plan"
        elif language != "pycon":
            assert page in RUST_DOCTESTS, "nothing runs this block"
        elif with_torch or "import torch" not in code:
            session += f"{code}\n"
    if session:
        run_session(session, page, {})
