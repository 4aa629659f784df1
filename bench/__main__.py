"""Times houghly beside its peers and checks every answer.

The exit status is 1 if a row is wrong or fails. A missed target is reported, and is no error.
"""

import argparse
import re
import sys
from pathlib import Path

import cv2

from bench import ROOT, cliffs, cold, features, machine, report, results, runner, stacks, timer
from bench.case import Case, Setup
from bench.results import Table
from bench.workloads import Workloads

PAGE = ROOT / "docs" / "benchmarks" / "tables.md"
SECTIONS: dict[str, list[Case]] = features.SECTIONS | {
    "stacks": [*stacks.CASES],
    "untuned-cpu": [*cliffs.CPU],
    "untuned-cuda": [*cliffs.GPU],
    "cold-cpu": [*cold.CASES],
    "cold-cuda": [*cold.CASES],
}
SECTIONS_OF_DEVICE = {
    "cpu": ("cpu", "accuracy", "untuned-cpu", "cold-cpu"),
    "cuda": ("cuda", "stacks", "untuned-cuda", "cold-cuda"),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--device", choices=SECTIONS_OF_DEVICE, default="cpu", help="which tables to measure (default: cpu)")
    add("--table", choices=SECTIONS, action="append", help="measure this one of the device's tables; may be repeated")
    add("--only", metavar="PATTERN", help="measure the rows whose name this regular expression matches")
    add("--write", action="store_true", help="replace these tables in docs/benchmarks/tables.md")
    add("--save", metavar="FILE", type=Path, help="keep the figures as JSON")
    add("--load", metavar="FILE", type=Path, help="take the figures from a --save, and measure nothing")
    add(
        "--data",
        metavar="DIR",
        type=Path,
        default=ROOT.parent / "shared" / "data",
        help="the folder that holds urban/, photos/, circles/, iris/, pose/ and video/ (default: ../shared/data)",
    )
    add("--seed", type=int, default=0, help="the seed of the workloads (default: 0)")
    add(
        "--timer",
        metavar="PROGRAM",
        type=Path,
        default=timer.find(),
        help="the build of crates/cli/examples/timer.rs that gives the Rust column (default: cargo's release build)",
    )
    return parser


def _measure(options: argparse.Namespace) -> list[Table]:
    setup = Setup(Workloads(options.data, options.seed), options.device, cv2.getNumberOfCPUs(), options.timer)
    setup.workloads.photo_paths()  # Missing data is one error now, not one for every row.
    setting = machine.describe(setup)
    pattern = re.compile(options.only or "", re.IGNORECASE)
    tables = []
    for section in options.table or SECTIONS_OF_DEVICE[options.device]:
        if cases := [case for case in SECTIONS[section] if pattern.search(case.name)]:
            is_complete = len(cases) == len(SECTIONS[section])
            tables.append(Table(section, setting, is_complete, list(runner.measure(cases, setup))))
    if not tables:
        raise ValueError(f"--only {options.only!r} matches no row")
    return tables


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.only and (options.write or options.load):
        parser.error("--only cannot be used with --write or --load, which take whole tables")
    if not set(options.table or ()) <= set(SECTIONS_OF_DEVICE[options.device]):
        parser.error(f"--table: those of --device {options.device} are {', '.join(SECTIONS_OF_DEVICE[options.device])}")
    try:
        tables = results.load(options.load) if options.load else _measure(options)
        print("\n\n".join(map(report.render, tables)))
        if options.save:
            results.save(tables, options.save)
        if options.write:
            report.write(tables, PAGE)
    except re.error as error:
        parser.error(f"--only: {error}")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    return int(any(row.is_void for table in tables for row in table.rows))


if __name__ == "__main__":
    sys.exit(main())
