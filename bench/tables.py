"""The results as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from bench.cases import CASES
from bench.engines import BASELINE, OURS, RUNTIMES
from bench.ratios import (
    cases_in,
    divide,
    geometric_mean,
    over_baseline,
    over_fastest,
    present,
    runtimes_in,
    share_of_peak,
    time_of,
)
from bench.results import Results
from bench.sections import INT8_PEERS, OURS_CACHED, OURS_INT8
from bench.suite import THREADS

MS, WHOLE, RATIO, ERROR = "{:.2f}", "{:.0f}", "{:.2f}x", "{:.1e}"
MISSING = "-"
MAX_FAILURE_LENGTH = 300


def show(value: float | None, style: str) -> str:
    return MISSING if value is None else style.format(value)


def cell(results: Results, section: str, key: str, style: str, **wanted: object) -> str:
    """A figure, or a word for why there is none."""
    records = results.select(section, **wanted)
    if records and records[0].failure:
        return "wrong" if records[0].failure.startswith("wrong:") else "fails"
    return show(results.value(section, key, **wanted), style)


def table(title: str, note: str, head: list[str], rows: Iterable[list[str]]) -> str:
    """Empty if there are no rows."""
    if not (body := list(rows)):
        return ""
    lines = [head, ["---"] + ["---:"] * (len(head) - 1), *body]
    return f"## {title}\n\n{note}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def titles(runtimes: list[str]) -> list[str]:
    return [RUNTIMES[name].title for name in runtimes]


def by_runtime(
    results: Results, section: str, title: str, note: str, text: Callable[[str, str], str]
) -> str:
    """A row for each case and a column for each runtime, filled by text(case, runtime)."""
    runtimes = runtimes_in(results, section)
    rows = (
        [CASES[case].title, *(text(case, name) for name in runtimes)]
        for case in cases_in(results, section)
    )
    return table(title, note, ["Model", *titles(runtimes)], rows)


def mean_cell(ratios: list[float | None]) -> str:
    counted = len(present(ratios))
    remark = "" if counted == len(ratios) else f" ({counted} of {len(ratios)})"
    return show(geometric_mean(ratios), RATIO) + remark


def speed_table(results: Results) -> str:
    cases, runtimes = cases_in(results, "float32"), runtimes_in(results, "float32")
    time = partial(cell, results, "float32", "ms", MS)
    ratios = over_baseline, over_fastest

    def row(case: str) -> list[str]:
        times = [
            " / ".join(time(case=case, entrant=name, threads=n) for n in THREADS)
            for name in runtimes
        ]
        gains = [" / ".join(show(f(results, case, n), RATIO) for n in THREADS) for f in ratios]
        return [CASES[case].title, *times, *gains]

    means = [
        " / ".join(mean_cell([ratio(results, case, n) for case in cases]) for n in THREADS)
        for ratio in ratios
    ]
    summary = [["**Geometric mean**", *[""] * len(runtimes), *means]] if cases else []
    return table(
        "float32",
        "Milliseconds at batch 1, on one thread / two. Above 1x, nnrt is the faster.",
        ["Model", *titles(runtimes), "Over ONNX Runtime", "Over the fastest peer"],
        [*map(row, cases), *summary],
    )


def detail_tables(results: Results) -> Iterator[str]:
    def share(case: str, name: str) -> str:
        return " / ".join(show(share_of_peak(results, case, n, name), "{:.0%}") for n in THREADS)

    def error(case: str, name: str) -> str:
        records = results.select("float32", case=case, entrant=name)
        return show(max(present(r.values.get("error") for r in records), default=None), ERROR)

    def load(case: str, name: str) -> str:
        figure = partial(cell, results, "float32", case=case, entrant=name, threads=max(THREADS))
        return " / ".join(figure(key, WHOLE) for key in ("load_ms", "peak_mib"))

    def peak(key: str) -> str:
        return " / ".join(show(results.value("peaks", key, threads=n), "{:.1f}") for n in THREADS)

    detail = partial(by_runtime, results, "float32")
    if results.select("peaks"):
        note = (
            f"On one thread / two, the machine reaches {peak('gflops')} GFLOP/s and reads "
            f"{peak('gbytes')} GB/s. Token steps are set against the second. Convolutions count "
            "as computed directly, so Winograd can pass 100%."
        )
        yield detail("Share of the machine's peak", note, share)
    note = "The largest difference from ONNX Runtime, relative to the output's largest value."
    yield detail("Errors", note, error)
    note = (
        "Milliseconds to load / peak MiB, in a fresh process with two threads. MNN and ncnn load "
        "converted models. Memory is what the runtime adds to Python and NumPy."
    )
    yield detail("Load time and memory", note, load)


def int8_table(results: Results) -> str:
    entrants = {
        name: RUNTIMES[runtime].title
        for name, runtime in ({OURS_INT8: OURS} | INT8_PEERS).items()
        if results.select("int8", entrant=name)
    }

    def row(case: str) -> list[str]:
        figure = partial(cell, results, "int8", case=case)
        times = [
            " / ".join(figure("ms", MS, entrant=name, threads=n) for n in THREADS)
            for name in (OURS, *entrants)
        ]
        errors = " / ".join(figure("error", "{:.2%}", entrant=name) for name in entrants)
        return [CASES[case].title, *times, errors]

    return table(
        "int8",
        "Milliseconds on one thread / two, and the relative RMS difference from float32.",
        ["Model", "nnrt float32", *(f"{title} int8" for title in entrants.values()), "Errors"],
        map(row, cases_in(results, "int8")),
    )


def startup_table(results: Results) -> str:
    sources = {OURS: "nnrt, .onnx", OURS_CACHED: "nnrt, cache", BASELINE: "ONNX Runtime"}
    columns = {
        "load_ms": "Load, ms",
        "first_result_ms": "Load and first run, ms",
        "peak_mib": "Peak MiB",
        "second_executor_mib": "A second executor adds, MiB",
    }
    rows = (
        [f"{CASES[case].title}: {source}"]
        + [cell(results, "startup", key, "{:.1f}", case=case, entrant=name) for key in columns]
        for case in cases_in(results, "startup")
        for name, source in sources.items()
    )
    note = "Medians of fresh processes with two threads, the files being in the page cache."
    return table("Start-up", note, ["Model", *columns.values()], rows)


def neighbour_tables(results: Results) -> Iterator[str]:
    def slowdown(case: str, name: str) -> str:
        time = partial(cell, results, "contention", "ms", MS, case=case, entrant=name)
        ratio = divide(*(time_of(results, case, name, n, "contention") for n in (2, 1)))
        return f"{time(threads=1)} / {time(threads=2)} ({show(ratio, RATIO)})"

    def used(case: str, name: str) -> str:
        return cell(results, "idle", "idle_cpu_ms", "{:.1f}", case=case, entrant=name)

    note = "Milliseconds on one undisturbed thread / on two while a process keeps one core busy."
    yield by_runtime(results, "contention", "Beside a busy core", note, slowdown)
    note = "Milliseconds of CPU time in the second after a two-thread run."
    yield by_runtime(results, "idle", "At rest", note, used)


def as_code(text: str) -> str:
    """A runtime's message, on one line and with no meaning to Markdown."""
    line = "".join(c if c.isprintable() else " " for c in text).replace("`", "'")
    return f"`{re.sub(' +', ' ', line).strip()[:MAX_FAILURE_LENGTH]}`"


def failure_list(results: Results) -> str:
    lines = dict.fromkeys(
        f"- {record.entrant}, {CASES[record.case].title}: {as_code(record.failure)}"
        for record in results.records
        if record.failure
    )
    return "## Failures\n\n" + "\n".join(lines) if lines else ""


def markdown(results: Results) -> str:
    parts = [
        "\n".join(f"- {name}: {text}" for name, text in results.about.items()),
        speed_table(results),
        *detail_tables(results),
        int8_table(results),
        startup_table(results),
        *neighbour_tables(results),
        failure_list(results),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
