"""Times real files on their recorded inputs, beside ONNX Runtime and OpenVINO.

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
from bench.worker import Worker, WorkerError

LONG_MS = 30
# A result that is this far from ONNX Runtime's has little of the answer left.
WRONG = 0.75


@dataclass(frozen=True)
class Race:
    """Ours, ONNX Runtime's, and OpenVINO's if it runs the file."""

    ms: list[float]
    peak_mib: list[float]
    difference: float

    @property
    def ratio(self) -> float:
        return self.ms[1] / self.ms[0]

    @property
    def over_fastest(self) -> float:
        return min(self.ms[1:]) / self.ms[0]


def race(model: Path, inputs: Path, threads: int, rounds: int, peers: list[str]) -> Race:
    outputs = [value.name for value in onnx.load(model, load_external_data=False).graph.output]
    with ExitStack() as stack:
        workers, peaks, results = [], [], []
        for runtime in (SESSION, BASELINE, *peers):
            worker = stack.enter_context(Worker(inputs.parents[1] / "workers.log"))
            job = Job(runtime, model.resolve(), threads, Path(), dict(np.load(inputs)), outputs)
            try:
                peaks.append(worker.ask("load", job)["peak_mib"])
                results.append(worker.ask("outputs"))
            except WorkerError:
                if runtime not in peers:
                    raise
                continue
            if runtime not in peers or rms_error(results[-1], results[1]) < WRONG:
                workers.append(worker)
        turns = [[statistics.median(w.ask("turn")) for w in workers] for _ in range(rounds)]
    difference = rms_error(results[0], results[1])
    return Race([1e3 * min(own) for own in zip(*turns, strict=True)], peaks, difference)


def summarise(name: str, races: list[Race]) -> None:
    if ratios := [one.ratio for one in races]:
        mean = statistics.geometric_mean(ratios)
        best = statistics.geometric_mean(one.over_fastest for one in races)
        print(f"{name}: {len(ratios)} files, {mean:.2f}x ONNX Runtime, {best:.2f}x the fastest")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="files whose name has such text")
    parser.add_argument("--threads", type=int, nargs="+", default=THREADS)
    parser.add_argument("--rounds", type=int, default=3, help="the best one counts")
    parser.add_argument("--peers", nargs="*", choices=["openvino"], default=["openvino"])
    options = parser.parse_args()
    for threads in options.threads:
        titles = "ms | Over ONNX Runtime | Over the fastest | MiB | ONNX Runtime's | Difference"
        print(f"\n| {threads} threads | {titles} |\n| --- " + "| ---: " * 6 + "|")
        races = {}
        for inputs in sorted(options.folder.glob("*/*.npz")):
            for model in forms_of(inputs):
                name = f"{model.parent.name}/{model.stem}"
                if not any(text in name for text in options.only):
                    continue
                one = races[name] = race(model, inputs, threads, options.rounds, options.peers)
                cells = [name, f"{one.ms[0]:.4g}", f"{one.ratio:.2f}x", f"{one.over_fastest:.2f}x"]
                cells += [f"{mib:.0f}" for mib in one.peak_mib[:2]]
                print("|", " | ".join(cells), f"| {one.difference:.0e} |", flush=True)
        print()
        summarise("All", list(races.values()))
        summarise(f"Over {LONG_MS} ms", [one for one in races.values() if one.ms[1] > LONG_MS])
        summarise("Quantised", [races[n] for n in races if n.endswith(("int8", "qdq"))])


if __name__ == "__main__":
    main()
