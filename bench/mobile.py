"""Times TFLite files beside LiteRT with XNNPACK, and .ms files beside MindSpore Lite.

Usage, with the built package on PYTHONPATH, on a folder that mobile_models.py has filled:
    python -m bench.mobile FOLDER [--lite PYTHON] [--only TEXT...] [--threads N...]
"""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import nnrt
from bench.suite import THREADS, rms_error

TIMER = Path(__file__).with_name("mobile_timer.py")
ROUNDS = 5
# Of a dynamic axis after the first.
OPEN_EXTENT = 64


def save_inputs(model: Path, path: Path) -> None:
    draw = np.random.default_rng(0)
    arrays = []
    for arg in nnrt.Session(model).get_inputs():
        shape = [
            n if isinstance(n, int) else OPEN_EXTENT if i else 1 for i, n in enumerate(arg.shape)
        ]
        values = draw.random(shape) if arg.dtype.kind == "f" else draw.integers(0, 2, shape)
        if arg.dtype.itemsize == 1:
            values = draw.integers(0, 256, shape)
        arrays.append(values.astype(arg.dtype))
    np.savez(path, *arrays)


def take_turn(timer: subprocess.Popen[str]) -> float:
    """Between its turns it is stopped, so that its workers cannot spin."""
    assert timer.stdin and timer.stdout
    timer.send_signal(signal.SIGCONT)
    print(file=timer.stdin, flush=True)
    for line in timer.stdout:
        if line.startswith("seconds"):
            timer.send_signal(signal.SIGSTOP)
            return float(line.split()[1])
    raise ChildProcessError


def race(model: Path, peer: list[str], threads: int) -> tuple[float, float, float]:
    """Our milliseconds, the peer's, and the difference of the results."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        inputs, *outputs = (Path(folder) / f"{name}.npz" for name in ("in", "ours", "theirs"))
        save_inputs(model, inputs)
        timers = []
        for (python, runtime), output in zip(
            ([sys.executable, "nnrt"], peer), outputs, strict=True
        ):
            timer = subprocess.Popen(
                [
                    python,
                    "-I" if runtime != "nnrt" else "-P",
                    TIMER,
                    runtime,
                    str(threads),
                    model,
                    inputs,
                    output,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
            timers.append(stack.enter_context(timer))
            stack.callback(timer.kill)
            take_turn(timer)
        turns = [[take_turn(timer) for timer in timers] for _ in range(ROUNDS)]
        ours, theirs = (1e3 * min(own) for own in zip(*turns, strict=True))
        results = [
            [array.ravel().astype(float) for array in np.load(path).values()] for path in outputs
        ]
        return ours, theirs, rms_error(*results)


def print_table(title: str, models: list[Path], peer: list[str], threads: int) -> None:
    print(f"\n| {threads} threads | ms | Over {title} | Difference |\n| --- " + "| ---: " * 3 + "|")
    ratios = []
    for model in models:
        try:
            ours, theirs, difference = race(model, peer, threads)
        except nnrt.Error:
            print(f"| {model.name} | refused | | |")
        except (ChildProcessError, BrokenPipeError):
            print(f"| {model.name} | | a runtime failed | |")
        else:
            ratios.append(theirs / ours)
            print(
                f"| {model.name} | {ours:.3g} | {ratios[-1]:.2f}x | {difference:.0e} |", flush=True
            )
    if ratios:
        mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
        print(f"\nMean {mean:.2f}x, median {median:.2f}x, least {min(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lite", help="a Python that has mindspore-lite")
    parser.add_argument("--only", nargs="+", default=[""], help="files whose name has such text")
    parser.add_argument("--threads", type=int, nargs="+", default=THREADS)
    options = parser.parse_args()
    files = [p for p in sorted(options.folder.iterdir()) if any(t in p.name for t in options.only)]
    peers = {".tflite": ("LiteRT", [sys.executable, "litert"])}
    if options.lite:
        peers[".ms"] = ("MindSpore Lite", [options.lite, "lite"])
    for suffix, (title, peer) in peers.items():
        for threads in options.threads:
            print_table(title, [path for path in files if path.suffix == suffix], peer, threads)


if __name__ == "__main__":
    main()
