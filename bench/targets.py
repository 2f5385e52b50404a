"""The project's speed targets, each with its measured figure."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from bench.cases import CASES
from bench.engines import BASELINE, OURS
from bench.ratios import (
    cases_in,
    divide,
    geometric_mean,
    over_baseline,
    over_fastest,
    present,
    time_of,
)
from bench.results import Results
from bench.sections import BASELINE_INT8, OURS_CACHED, OURS_INT8
from bench.suite import THREADS

RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass(frozen=True)
class Target:
    measure: str
    # One figure, or one for each thread count.
    figures: list[float | None]
    relation: str
    limit: float
    # Formats a figure or the limit.
    style: str = "{:.2f}x"
    # Whether nnrt has a valid time for every model that the figure covers.
    complete: bool = True

    @property
    def met(self) -> bool:
        holds = RELATIONS[self.relation]
        return self.complete and all(f is not None and holds(f, self.limit) for f in self.figures)


def float32_targets(results: Results) -> Iterator[Target]:
    if not (cases := cases_in(results, "float32")):
        return
    baseline = [[over_baseline(results, case, n) for case in cases] for n in THREADS]
    fastest = [[over_fastest(results, case, n) for case in cases] for n in THREADS]
    ours = [results.select("float32", entrant=OURS, threads=n) for n in THREADS]
    complete = len(cases) == len(CASES) and all(None not in ratios for ratios in baseline)
    target = partial(Target, complete=complete)
    yield target(
        "float32 over ONNX Runtime, geometric mean",
        [geometric_mean(ratios) for ratios in baseline],
        "at least",
        1.25,
    )
    yield target(
        "float32 over ONNX Runtime, worst model",
        [min(present(ratios), default=None) for ratios in baseline],
        "at least",
        1,
    )
    yield target(
        "float32 over the fastest peer, geometric mean",
        [geometric_mean(ratios) for ratios in fastest],
        "at least",
        1,
    )
    yield target(
        "float32 error, worst model",
        [max(present(r.values.get("error") for r in records), default=None) for records in ours],
        "at most",
        1e-4,
        "{:.1e}",
    )


def int8_targets(results: Results, case: str) -> Iterator[Target]:
    title = f"{CASES[case].title}: int8"
    time = partial(time_of, results, case, section="int8")
    for other, name, limit in ((OURS, "our float32", 1.3), (BASELINE_INT8, "ONNX Runtime's", 0.9)):
        ratios = [divide(time(other, n), time(OURS_INT8, n)) for n in THREADS]
        yield Target(f"{title} over {name}", ratios, "at least", limit)
    error = partial(results.value, "int8", "error", case=case)
    ratio = divide(error(entrant=OURS_INT8), error(entrant=BASELINE_INT8))
    yield Target(f"{title} error, of ONNX Runtime's", [ratio], "at most", 1.5)


def startup_targets(results: Results, case: str) -> Iterator[Target]:
    value = partial(results.value, "startup", case=case)
    for measure, entrant, key, limit in (
        ("load time from .onnx", OURS, "load_ms", 1),
        ("load time from the cache", OURS_CACHED, "load_ms", 1 / 4),
        ("peak memory from the cache", OURS_CACHED, "peak_mib", 2 / 3),
    ):
        ratio = divide(value(key, entrant=entrant), value(key, entrant=BASELINE))
        yield Target(
            f"{CASES[case].title}: {measure}, of ONNX Runtime's", [ratio], "at most", limit
        )


def targets(results: Results) -> Iterator[Target]:
    yield from float32_targets(results)
    for case in cases_in(results, "int8"):
        yield from int8_targets(results, case)
    for case in cases_in(results, "startup"):
        yield from startup_targets(results, case)
    for case in cases_in(results, "contention"):
        ratio = divide(*(time_of(results, case, OURS, n, "contention") for n in (2, 1)))
        measure = f"{CASES[case].title}: two threads beside a busy core, of the one-thread time"
        yield Target(measure, [ratio], "at most", 1.2)
    for case in cases_in(results, "idle"):
        used = results.value("idle", "idle_cpu_ms", case=case, entrant=OURS)
        measure = f"{CASES[case].title}: CPU time in the idle second after a run"
        yield Target(measure, [used], "under", 10, "{:.1f} ms")
