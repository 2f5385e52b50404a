"""The figures that are derived from the measurements. None stands for one that is missing."""

import statistics
from collections.abc import Iterable

from bench.cases import CASES
from bench.engines import BASELINE, OURS, RUNTIMES
from bench.results import Results


def divide(top: float | None, bottom: float | None) -> float | None:
    return None if top is None or not bottom else top / bottom


def present(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def geometric_mean(values: Iterable[float | None]) -> float | None:
    found = present(values)
    return statistics.geometric_mean(found) if found else None


def cases_in(results: Results, section: str) -> list[str]:
    return [case for case in CASES if results.select(section, case=case)]


def runtimes_in(results: Results, section: str) -> list[str]:
    return [name for name in RUNTIMES if results.select(section, entrant=name)]


def time_of(
    results: Results, case: str, entrant: str, threads: int, section: str = "float32"
) -> float | None:
    return results.value(section, "ms", case=case, entrant=entrant, threads=threads)


def over_baseline(results: Results, case: str, threads: int, runtime: str = OURS) -> float | None:
    """Above 1, the runtime is faster than ONNX Runtime."""
    return divide(*(time_of(results, case, name, threads) for name in (BASELINE, runtime)))


def over_fastest(results: Results, case: str, threads: int) -> float | None:
    peers = present(time_of(results, case, name, threads) for name in RUNTIMES if name != OURS)
    return divide(min(peers, default=None), time_of(results, case, OURS, threads))


def share_of_peak(results: Results, case: str, threads: int, runtime: str) -> float | None:
    """A token step reads each weight once, so memory limits it and arithmetic does not."""
    work, peak = ("weight_bytes", "gbytes") if CASES[case].steps else ("flops", "gflops")
    per_ms = divide(
        results.value("work", work, case=case), time_of(results, case, runtime, threads)
    )
    return divide(divide(per_ms, 1e6), results.value("peaks", peak, threads=threads))
