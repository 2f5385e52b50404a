"""Times real files on their recorded inputs, beside ONNX Runtime.

Usage, with the built package on PYTHONPATH, on a folder that real_models.py has filled:
    python -m bench.real FOLDER [--only TEXT...] [--threads N...]
"""

import argparse
import statistics
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from bench.engines import BASELINE, SESSION
from bench.job import Job
from bench.real_forms import forms_of
from bench.suite import THREADS, rms_error
from bench.worker import Worker

LONG_MS = 30


@dataclass(frozen=True)
class Race:
    """Each pair has ours first."""

    ms: list[float]
    peak_mib: list[float]
    difference: float

    @property
    def ratio(self) -> float:
        return self.ms[1] / self.ms[0]


def race(model: Path, inputs: Path, threads: int, rounds: int) -> Race:
    outputs = [value.name for value in onnx.load(model, load_external_data=False).graph.output]
    with ExitStack() as stack:
        workers, peaks = [], []
        for runtime in (SESSION, BASELINE):
            workers.append(stack.enter_context(Worker(inputs.parents[1] / "workers.log")))
            job = Job(runtime, model.resolve(), threads, Path(), dict(np.load(inputs)), outputs)
            peaks.append(workers[-1].ask("load", job)["peak_mib"])
        turns = [[statistics.median(w.ask("turn")) for w in workers] for _ in range(rounds)]
        difference = rms_error(*(worker.ask("outputs") for worker in workers))
    return Race([1e3 * min(own) for own in zip(*turns, strict=True)], peaks, difference)


def summarise(name: str, races: list[Race]) -> None:
    if ratios := [one.ratio for one in races]:
        mean = statistics.geometric_mean(ratios)
        print(f"{name}: {mean:.2f}x over {len(ratios)} files, and at least {min(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="files whose name has such text")
    parser.add_argument("--threads", type=int, nargs="+", default=THREADS)
    parser.add_argument("--rounds", type=int, default=3, help="the best one counts")
    options = parser.parse_args()
    for threads in options.threads:
        print(f"\n| {threads} threads | nnrt, ms | Its | Ratio | Our MiB | Its | Difference |")
        print("| --- " + "| ---: " * 6 + "|")
        races = {}
        for inputs in sorted(options.folder.glob("*/*.npz")):
            for model in forms_of(inputs):
                name = f"{model.parent.name}/{model.stem}"
                if not any(text in name for text in options.only):
                    continue
                one = races[name] = race(model, inputs, threads, options.rounds)
                cells = [name, *(f"{ms:.3g}" if ms < 100 else f"{ms:.0f}" for ms in one.ms)]
                cells += [f"{one.ratio:.2f}x", *(f"{mib:.0f}" for mib in one.peak_mib)]
                print("|", " | ".join(cells), f"| {one.difference:.0e} |", flush=True)
        print()
        summarise("All", list(races.values()))
        summarise(f"Over {LONG_MS} ms", [one for one in races.values() if one.ms[1] > LONG_MS])
        summarise("Quantised", [races[n] for n in races if n.endswith(("int8", "qdq"))])


if __name__ == "__main__":
    main()
