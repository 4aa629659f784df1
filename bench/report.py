"""Tables as Markdown, for the terminal and for docs/benchmarks/tables.md."""

import re
from pathlib import Path

from bench.results import Row, Table

UNITS = {
    "cuda": "Times are in milliseconds.",
    "cpu": "Times are in milliseconds; Ratio is OpenCV's time over houghly's.",
    "untuned-cpu": "Each figure is OpenCV's time over houghly's, on one thread.",
    **dict.fromkeys(["stacks", "untuned-cuda", "cold-cpu", "cold-cuda"], "Times are in milliseconds."),
}


def render(table: Table) -> str:
    """The columns are aligned, so the text reads well unrendered. Notes follow the table."""
    # The fullest row has the columns in their proper order.
    fullest_first = sorted(table.rows, key=lambda row: -len(row.figures))
    headings = list(dict.fromkeys(heading for row in fullest_first for heading in row.figures))
    grid = [["Job", *headings, "Verdict"], *(_cells(row, headings) for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:-1]), "-" * widths[-1]])
    aligns = ["<", *">" * len(headings), "<"]
    lines = [
        "| "
        + " | ".join(f"{cell:{align}{width}}" for cell, align, width in zip(cells, aligns, widths, strict=True))
        + " |"
        for cells in grid
    ]
    notes = [f"- {_text(row.name)}. {_text(note)}" for row in table.rows for note in row.notes]
    caption = f"{_text(table.setting)} {UNITS.get(table.section, '')}".strip()
    return "\n\n".join(filter(None, [caption, "\n".join(lines), "\n".join(notes)]))


def write(tables: list[Table], page: Path) -> None:
    """Replaces each table's marked section of the page, or changes nothing and raises."""
    text = page.read_text("utf-8")
    for table in tables:
        if not table.is_complete:
            raise ValueError("figures taken with --only would replace a whole table with a part of it")
        begin, end = f"<!-- begin {table.section} -->\n", f"<!-- end {table.section} -->"
        before, _, rest = text.partition(begin)
        _, found, after = rest.partition(end)
        if not found:
            raise ValueError(f"{page} has no marked section {table.section!r}")
        text = f"{before}{begin}\n{render(table)}\n\n{end}{after}"
    page.write_text(text, "utf-8", newline="\n")


def _cells(row: Row, headings: list[str]) -> list[str]:
    figures = [_number(row.figures[heading]) if heading in row.figures else "" for heading in headings]
    return [_text(row.name), *figures, _text(row.verdict)]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _text(text: str) -> str:
    """An error message may hold a file name, which must stay text on a terminal and in Markdown."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"[\\`*<|\[]", r"\\\g<0>", printable)
