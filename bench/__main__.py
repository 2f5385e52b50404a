"""Times nnrt beside other runtimes, and writes results.json, results.md and a chart.

Each call replaces the rows that it measures in results.json and keeps the others.
bench/export_models.py writes the models. A NAME_int8.onnx beside one is timed too.
"""

import argparse
import os
import platform
import re
import sys
import time
from pathlib import Path

from bench import chart
from bench.cases import CASES
from bench.engines import BASELINE, OURS, RUNTIMES
from bench.results import Results
from bench.sections import SECTIONS, SINGLE_CASE, SINGLE_CASE_SECTIONS
from bench.suite import THREADS, Suite
from bench.tables import markdown
from bench.worker import ROOT

OPTIONAL_PEERS = [name for name in RUNTIMES if name not in (OURS, BASELINE)]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, help="holds the models, as NAME.onnx")
    add(
        "--models",
        nargs="+",
        choices=CASES,
        metavar="NAME",
        help=f"of {', '.join(CASES)} (default: all, but only {SINGLE_CASE} for "
        f"{', '.join(SINGLE_CASE_SECTIONS)})",
    )
    add(
        "--peers",
        nargs="*",
        choices=[BASELINE, *OPTIONAL_PEERS],
        default=OPTIONAL_PEERS,
        help="default: all; ONNX Runtime always runs, as outputs are compared with its own",
    )
    add(
        "--sections",
        nargs="*",
        choices=SECTIONS,
        default=list(SECTIONS),
        help="default: all; with none, only the tables and the chart are made again",
    )
    add("--rounds", type=int, default=5, help="turns for each runtime (default: 5)")
    add("--build", type=Path, default=ROOT / "build/release", help="default: build/release")
    add("--output", type=Path, default=ROOT / "build/bench", help="default: build/bench")
    add("--chart", choices=("svg", "png"), default="svg", help="its format (default: svg)")
    return parser


def describe_processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return f"{found[1] if found else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def cases_for(section: str, named: list[str] | None) -> list[str]:
    if section == "peaks":
        return []
    return named or ([SINGLE_CASE] if section in SINGLE_CASE_SECTIONS else list(CASES))


def find_fault(suite: Suite, plan: dict[str, list[str]]) -> str | None:
    if suite.rounds < 1:
        return f"--rounds: expected 1 or more, found {suite.rounds}"
    if plan and len(os.sched_getaffinity(0)) < max(THREADS):
        return f"the benchmark needs {max(THREADS)} cores"
    if plan and not (suite.build / "lib/libneural_network_runtime.so").exists():
        return f"{suite.build} has no lib/libneural_network_runtime.so; build the project first"
    models = {suite.model(case) for cases in plan.values() for case in cases}
    if missing := sorted(model.name for model in models if not model.exists()):
        return f"{suite.models} lacks {', '.join(missing)}; run bench/export_models.py"
    return None


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    saved = args.output / "results.json"
    try:
        results = Results.load(saved)
    except (ValueError, KeyError, TypeError) as error:
        parser.error(f"{saved} is not a file of results: {error!r}")
    suite = Suite(
        models=args.folder.resolve(),
        build=args.build.resolve(),
        scratch=args.output.resolve() / "cache",
        runtimes=[name for name in RUNTIMES if name not in OPTIONAL_PEERS or name in args.peers],
        rounds=args.rounds,
        about=results.about,
    )
    plan = {section: cases_for(section, args.models) for section in args.sections}
    if fault := find_fault(suite, plan):
        parser.error(fault)

    suite.scratch.mkdir(parents=True, exist_ok=True)
    for section, cases in plan.items():
        results.about["Processor"] = describe_processor()
        start = time.monotonic()
        for row in SECTIONS[section](suite, cases):
            results.replace(row)
            results.save(saved)
            print(
                f"{section}: {row[0].case} after {time.monotonic() - start:.0f} s", file=sys.stderr
            )

    text = markdown(results)
    (args.output / "results.md").write_text(text, encoding="utf-8")
    if results.select("float32"):
        chart.draw(results, args.output / f"chart.{args.chart}")
    print(text, end="")
    return int(any(r.failure and r.entrant.startswith(OURS) for r in results.records))


if __name__ == "__main__":
    sys.exit(main())
