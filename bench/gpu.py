"""Times `vulkan` from host to host, beside ncnn, ONNX Runtime's WebGPU provider, and PyTorch with
CUDA graphs. A runtime that is missing, fails or is wrong gets a note, and no part in the ratios.

Usage, on a folder that gpu_models.py has filled: python -m bench.gpu FOLDER
"""

import argparse
import itertools
import json
import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any, NamedTuple

import numpy as np

from bench import gpu_decoders
from bench.gpu_runtimes import LIBRARIES, LOADERS

# The largest difference from PyTorch on a CPU, over its largest value, that still counts as right.
MOST_ERROR = {"float32": 1e-3, "float16": 5e-2, "q4_0": 0.5}
PORTABLE = ("ncnn", "webgpu")
# It tells a process's replies from what its runtime prints.
REPLY = "reply: "


def is_decoder(stem: Path) -> bool:
    return stem.is_dir()


def has_case(stem: Path, batch: int, precision: str) -> bool:
    if is_decoder(stem):
        return batch == 1 and precision in gpu_decoders.EXPORTS
    return precision.startswith("float")


def measure(runtime: str, stem: str, batch: str, precision: str) -> None:
    """Runs in a process of its own. It loads, waits for its turn, and then prints its median in
    milliseconds, and its error."""
    case = np.load(f"{stem}.npz")
    if is_decoder(Path(stem)):
        run = gpu_decoders.LOADERS[runtime](Path(stem), case["x"][0], precision)
    else:
        run = LOADERS[runtime](Path(stem), case["x"].repeat(int(batch), 0), precision)
    # A first run compiles shaders. PyTorch's times its kernels, and must have the GPU to itself.
    first = None if runtime == "pytorch" else run().copy()
    print(f"\n{REPLY}null", flush=True)
    input()
    found = (run() if first is None else first).reshape(int(batch), *case["y"].shape[1:])
    error = float(abs(found - case["y"]).max() / abs(case["y"]).max())
    # An idle GPU takes a while to raise its clock.
    warm_at = time.perf_counter() + 0.6
    while time.perf_counter() < warm_at:
        run()
    times: list[float] = []
    while sum(times) < 0.4 or len(times) < 3:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    print(f"\n{REPLY}" + json.dumps([1e3 * statistics.median(times), error]), flush=True)
    # A runtime may crash as it ends, and the next must not be timed beside that.
    input()


class Case(NamedTuple):
    precision: str
    stem: Path
    batch: int


class Cell:
    """One runtime's process for one case."""

    def __init__(self, runtime: str, case: Case, limit: float) -> None:
        self.runtime, self.case, self._limit = runtime, case, limit
        self.ms, self.text = np.inf, ""
        command = [sys.executable, "-m", "bench.gpu", "--measure", runtime]
        command += [str(case.stem), str(case.batch), case.precision]
        # In a bundle that folder also has the libraries that ours need.
        paths = [str(LIBRARIES) if runtime == "nnrt" else "", os.environ.get("LD_LIBRARY_PATH")]
        environment = {"NNRT_DEVICES": "vulkan", "LD_LIBRARY_PATH": ":".join(filter(None, paths))}
        # In a container it sees no GPU, unless it may take any adapter. It still takes the best.
        environment["ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"] = "1"
        self.process = subprocess.Popen(
            command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, text=True, env=os.environ | environment
        )

    def reply(self) -> Any:
        """Sets `text` if there is none."""
        watchdog = threading.Timer(self._limit, self.process.kill)
        watchdog.start()
        last = ""
        for line in self.process.stdout or []:
            if line.startswith(REPLY):
                watchdog.cancel()
                return json.loads(line.removeprefix(REPLY))
            last = line.strip() or last
        watchdog.cancel()
        self.text = "timed out" if self.process.wait() == -signal.SIGKILL else "failed"
        print(self.runtime, self.case.stem.name, last, file=sys.stderr)
        return None

    def time(self) -> None:
        if self.text:
            return
        print(file=self.process.stdin, flush=True)
        if reply := self.reply():
            ms, error = reply
            self.text = f"{ms:.3g} ({error:.0e})"
            if error < MOST_ERROR[self.case.precision]:
                self.ms = ms
            else:
                self.text += ", wrong"


def race(cases: list[Case], options: argparse.Namespace) -> Iterator[Cell]:
    """Several load at once, and each is timed while the others wait."""
    waiting = (
        Cell(runtime, case, options.limit)
        for case, runtime in itertools.product(cases, options.runtimes)
        if not is_decoder(case.stem) or runtime in gpu_decoders.LOADERS
    )
    while cells := list(itertools.islice(waiting, options.together)):
        for cell in cells:
            cell.reply()
        for cell in cells:
            cell.time()
        for cell in cells:
            cell.process.kill()
        for cell in cells:
            cell.process.communicate()
        yield from cells


def print_table(precision: str, cells: Iterable[Cell]) -> None:
    titles = [f"{precision}: ms (error)", "Batch", *LOADERS, "Over the portable", "Over PyTorch"]
    print("\n|", " | ".join(titles), "|\n| --- " + "| ---: " * (len(titles) - 1) + "|")
    over_portable = []
    for case, row in itertools.groupby(cells, lambda cell: cell.case):
        ms, texts = dict.fromkeys(LOADERS, np.inf), dict.fromkeys(LOADERS, "-")
        for cell in row:
            ms[cell.runtime], texts[cell.runtime] = cell.ms, cell.text
        ratios = [peer / ms["nnrt"] for peer in (min(ms[name] for name in PORTABLE), ms["pytorch"])]
        shown = [f"{ratio:.2f}x" if 0 < ratio < np.inf else "-" for ratio in ratios]
        print(f"| {case.stem.name} | {case.batch} |", " | ".join([*texts.values(), *shown]), "|")
        over_portable += [ratios[0]] if 0 < ratios[0] < np.inf else []
    if over_portable:
        mean = statistics.geometric_mean(over_portable)
        print(f"\nOver the faster portable peer: {mean:.2f}x, least {min(over_portable):.2f}x")


def main() -> None:
    if sys.argv[1:2] == ["--measure"]:
        return measure(*sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that gpu_models.py has filled")
    parser.add_argument("--only", nargs="+", default=[""], help="models whose name has such text")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--precisions", nargs="+", choices=MOST_ERROR, default=list(MOST_ERROR))
    parser.add_argument("--limit", type=float, default=60, help="seconds for each cell")
    parser.add_argument("--runtimes", nargs="+", choices=LOADERS, default=list(LOADERS))
    parser.add_argument("--together", type=int, default=1, help="cells to load at once: 2 GiB each")
    options = parser.parse_args()
    stems = [path.with_suffix("") for path in sorted(options.folder.glob("*.npz"))]
    cases = [
        Case(precision, stem, batch)
        for precision, stem, batch in itertools.product(options.precisions, stems, options.batches)
        if has_case(stem, batch, precision) and any(text in stem.name for text in options.only)
    ]
    for precision, cells in itertools.groupby(race(cases, options), lambda one: one.case.precision):
        print_table(precision, cells)


if __name__ == "__main__":
    main()
