"""Prepares jobs, and has runtimes take turns at them."""

import json
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from bench.cases import CASES, make_job
from bench.engines import RUNTIMES
from bench.job import Array, Job
from bench.results import Record
from bench.work import count_work
from bench.worker import Worker, WorkerError

THREADS = (1, 2)


def largest_error(outputs: list[Array], expected: list[Array]) -> float:
    """Relative to each output's largest value. A NaN or a wrong shape counts as 1."""
    errors = [
        np.abs(output - truth).max() / np.abs(truth).max() if output.shape == truth.shape else 1
        for output, truth in zip(outputs, expected, strict=True)
    ]
    return float(np.nan_to_num(errors, nan=1, posinf=1).max())


def rms_error(outputs: list[Array], expected: list[Array]) -> float:
    """Relative, over all outputs. Steadier than the largest error, for rounding noise."""
    if [output.shape for output in outputs] != [truth.shape for truth in expected]:
        return 1
    found, truth = (np.concatenate([a.ravel() for a in side]) for side in (outputs, expected))
    error = np.linalg.norm(found - truth) / np.linalg.norm(truth)
    return float(np.nan_to_num(error, nan=1, posinf=1))


@dataclass
class Entry:
    """One runtime at one job. Once it has failed, it sits out."""

    record: Record
    worker: Worker
    outputs: list[Array] = field(default_factory=list)

    def attempt(self, action: Callable[..., None], *arguments: object) -> None:
        """Calls action(self, *arguments)."""
        if self.record.failure is None:
            try:
                action(self, *arguments)
            except WorkerError as error:
                self.record.failure = str(error)

    def measure(self, key: str) -> None:
        self.record.values[key] = self.worker.ask(key)

    def take_turn(self) -> None:
        turns = self.record.turns_ms
        turns.append(statistics.median(self.worker.ask("turn")) * 1e3)
        self.record.values["ms"] = statistics.median(turns)


@dataclass
class Suite:
    models: Path
    build: Path
    # Holds converted models, counted work and the workers' log.
    scratch: Path
    runtimes: list[str]
    rounds: int
    about: dict[str, str]

    def model(self, case: str, suffix: str = "") -> Path:
        return self.models / f"{CASES[case].model}{suffix}.onnx"

    def job(self, case: str) -> Job:
        return make_job(CASES[case], self.model(case), self.build / "lib")

    def work(self, case: str) -> dict[str, float]:
        path = self._derived(self.model(case), f"{case}.json")
        if not path.exists():
            path.write_text(json.dumps(count_work(self.job(case))), encoding="utf-8")
        work: dict[str, float] = json.loads(path.read_bytes())
        return work

    def converted(self, model: Path, runtime: str) -> Path:
        path = self._derived(model, f"{model.stem}.{runtime}")
        if not path.exists():
            partial = path.with_suffix(".partial")
            partial.unlink(missing_ok=True)
            with self._worker() as converter:
                converter.ask(f"convert_for_{runtime}", model, partial)
            partial.rename(path)
        return path

    def for_each_runtime(self, job: Job, threads: int) -> dict[str, Job]:
        return {name: replace(job, runtime=name, threads=threads) for name in self.runtimes}

    @contextmanager
    def enter(self, section: str, case: str, jobs: dict[str, Job]) -> Iterator[dict[str, Entry]]:
        """Loads the jobs one after another, each in a process of its own."""
        with ExitStack() as stack:
            entries = {}
            for entrant, job in jobs.items():
                record = Record(section, case, entrant, job.threads)
                entries[entrant] = Entry(record, stack.enter_context(self._worker()))
                entries[entrant].attempt(self._load, job)
            yield entries

    def race(self, entries: list[Entry]) -> None:
        """Each round starts with another runtime, so that drift affects all alike."""
        for start in range(self.rounds):
            for offset in range(len(entries)):
                entries[(start + offset) % len(entries)].attempt(Entry.take_turn)

    def _worker(self) -> Worker:
        return Worker(self.scratch / "workers.log")

    def _derived(self, model: Path, name: str) -> Path:
        """A file's place in the cache, which changes when its model does."""
        status = model.stat()
        return self.scratch / f"{status.st_size:x}-{status.st_mtime_ns:x}-{name}"

    def _load(self, entry: Entry, job: Job) -> None:
        if RUNTIMES[job.runtime].converts:
            job = replace(job, model=self.converted(job.model, job.runtime))
        # No runtime's load time should include the disk's.
        with job.model.open("rb") as file:
            while file.read(1 << 20):
                pass
        entry.record.values |= entry.worker.ask("load", job)
        entry.outputs = entry.worker.ask("outputs")
        self.about[RUNTIMES[job.runtime].title] = entry.worker.ask("version")
