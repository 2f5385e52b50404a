"""The parts of the benchmark. Each yields the records of one row at a time."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from bench.engines import BASELINE, OURS, RUNTIMES
from bench.results import Record
from bench.suite import THREADS, Entry, Suite, largest_error, rms_error
from bench.worker import WorkerError

Rows = Iterator[list[Record]]

OURS_INT8 = f"{OURS} int8"
# The peers that run ONNX's quantised files on integer kernels, by their names as entrants.
INT8_PEERS = {f"{runtime} int8": runtime for runtime in (BASELINE, "openvino")}
OURS_CACHED = f"{OURS} cached"
# The time of a result with a larger error does not count.
WRONG = 1e-3
# An int8 result this far from float32 has little of the answer left.
WRONG_INT8 = 0.75


def judge(entry: Entry, truth: Entry, quantised: bool = False) -> None:
    """Compares outputs with those of ONNX Runtime in float32."""
    if not entry.outputs:
        return
    if not truth.outputs:
        entry.record.failure = "unchecked: ONNX Runtime gave no float32 result"
        return
    measure, limit = (rms_error, WRONG_INT8) if quantised else (largest_error, WRONG)
    error = entry.record.values["error"] = measure(entry.outputs, truth.outputs)
    if error > limit:
        entry.record.failure = f"wrong: the error is {error:.1e}"


def compare(entries: dict[str, Entry]) -> None:
    for entry in entries.values():
        judge(entry, entries[BASELINE])


def records_of(entries: dict[str, Entry]) -> list[Record]:
    return [entry.record for entry in entries.values()]


def build_peaks_program(suite: Suite) -> Path:
    build = ["cmake", "--build", str(suite.build), "--target", "machine_peaks"]
    if subprocess.run(build, stdout=sys.stderr).returncode != 0:
        sys.exit(f"cannot build machine_peaks; {suite.build} needs -DNNRT_BUILD_TESTS=ON")
    return suite.build / "bin/machine_peaks"


def prepare(suite: Suite, cases: list[str]) -> Rows:
    """Times nothing: it counts each model's work, and converts it for the peers."""
    for case in cases:
        for runtime in (name for name in suite.runtimes if RUNTIMES[name].converts):
            # The sections that need the model try again, and report the failure.
            with suppress(WorkerError):
                suite.converted(suite.model(case), runtime)
        yield [Record("work", case, "", 0, suite.work(case))]


def peaks(suite: Suite, _cases: list[str]) -> Rows:
    program = build_peaks_program(suite)
    yield [
        Record("peaks", "machine", "", n, json.loads(subprocess.check_output([program, str(n)])))
        for n in THREADS
    ]


def float32(suite: Suite, cases: list[str]) -> Rows:
    for case in cases:
        job = suite.job(case)
        records = [Record("work", case, "", 0, suite.work(case))]
        for threads in THREADS:
            with suite.enter("float32", case, suite.for_each_runtime(job, threads)) as entries:
                compare(entries)
                suite.race(list(entries.values()))
            records += records_of(entries)
        yield records


def int8(suite: Suite, cases: list[str]) -> Rows:
    for case in cases:
        if not (quantised := suite.model(case, "_int8")).exists():
            continue
        job, records = suite.job(case), []
        with suite.enter("int8", case, {BASELINE: replace(job, runtime=BASELINE)}) as entries:
            truth = entries[BASELINE]
        for threads in THREADS:
            ours = replace(job, threads=threads)
            jobs = {OURS: ours, OURS_INT8: replace(ours, model=quantised)} | {
                name: replace(ours, model=quantised, runtime=runtime)
                for name, runtime in INT8_PEERS.items()
                if runtime in suite.runtimes
            }
            with suite.enter("int8", case, jobs) as entries:
                for name, entry in entries.items():
                    judge(entry, truth, quantised=name != OURS)
                suite.race(list(entries.values()))
            records += records_of(entries)
        yield records


def startup(suite: Suite, cases: list[str]) -> Rows:
    """Every round has fresh processes, and each figure is the median of the rounds."""
    for case in cases:
        ours = replace(suite.job(case), threads=max(THREADS))
        with tempfile.TemporaryDirectory(dir=suite.scratch) as folder:
            cached = replace(ours, cache=Path(folder))
            with suite.enter("startup", case, {OURS_CACHED: cached}) as entries:
                writer = entries[OURS_CACHED].record
            jobs = {OURS: ours, BASELINE: replace(ours, runtime=BASELINE), OURS_CACHED: cached}
            rounds = []
            for _ in range(suite.rounds):
                with suite.enter("startup", case, jobs) as entries:
                    compare(entries)
                    entries[OURS_CACHED].attempt(Entry.measure, "second_executor_mib")
                if writer.failure:
                    entries[OURS_CACHED].record.failure = writer.failure
                rounds.append(records_of(entries))
        yield [median_record(samples) for samples in zip(*rounds, strict=True)]


def median_record(samples: tuple[Record, ...]) -> Record:
    if failed := [sample for sample in samples if sample.failure]:
        return failed[0]
    medians = {key: statistics.median(s.values[key] for s in samples) for key in samples[0].values}
    return replace(samples[0], values=medians)


@contextmanager
def confined_to(cores: list[int]) -> Iterator[None]:
    """Processes that start meanwhile keep to these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def keeping_busy(core: int) -> Iterator[None]:
    # It ends by itself if this process is killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with confined_to([core]):
        process = subprocess.Popen([sys.executable, "-S", "-c", spin])
    try:
        yield
    finally:
        process.kill()
        process.wait()


def contention(suite: Suite, cases: list[str]) -> Rows:
    """Two threads on two cores of which one is busy, against one thread left in peace."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    for case in cases:
        job = suite.job(case)
        with (
            confined_to(cores),
            suite.enter("contention", case, suite.for_each_runtime(job, 1)) as alone,
            suite.enter("contention", case, suite.for_each_runtime(job, 2)) as disturbed,
        ):
            compare(alone)
            compare(disturbed)
            for _ in range(suite.rounds):
                for entry in alone.values():
                    entry.attempt(Entry.take_turn)
                with keeping_busy(cores[-1]):
                    for entry in disturbed.values():
                        entry.attempt(Entry.take_turn)
        yield records_of(alone) + records_of(disturbed)


def idle(suite: Suite, cases: list[str]) -> Rows:
    for case in cases:
        jobs = suite.for_each_runtime(suite.job(case), max(THREADS))
        with suite.enter("idle", case, jobs) as entries:
            for entry in entries.values():
                entry.attempt(Entry.measure, "idle_cpu_ms")
        yield records_of(entries)


SECTIONS: dict[str, Callable[[Suite, list[str]], Rows]] = {
    section.__name__: section
    for section in (prepare, peaks, float32, int8, startup, contention, idle)
}
# Unless cases are named, these sections take only this one.
SINGLE_CASE_SECTIONS, SINGLE_CASE = ("startup", "contention", "idle"), "resnet50"
