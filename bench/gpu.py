"""Times `vulkan` from host to host, beside ncnn, ONNX Runtime's WebGPU provider, and PyTorch with
CUDA graphs. A runtime that is missing, fails or is wrong gets a note in place of a time.

Usage, on a folder that gpu_models.py has filled: python -m bench.gpu FOLDER
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from bench import gpu_decoders
from bench.gpu_runtimes import LIBRARIES, LOADERS

# The largest difference from PyTorch on a CPU, over its largest value, that still counts as right.
MOST_ERROR = {"float32": 1e-3, "float16": 5e-2, "q4_0": 0.5}
PORTABLE = ("ncnn", "webgpu")


def is_decoder(stem: Path) -> bool:
    return stem.is_dir()


def has_case(stem: Path, batch: int, precision: str) -> bool:
    if is_decoder(stem):
        return batch == 1 and precision in gpu_decoders.EXPORTS
    return precision.startswith("float")


def measure(runtime: str, stem: str, batch: str, precision: str) -> None:
    """Runs in a process of its own, and prints its median in milliseconds, and its error."""
    case = np.load(f"{stem}.npz")
    if is_decoder(Path(stem)):
        run = gpu_decoders.LOADERS[runtime](Path(stem), case["x"][0], precision)
    else:
        run = LOADERS[runtime](Path(stem), case["x"].repeat(int(batch), 0), precision)
    found = run().reshape(int(batch), *case["y"].shape[1:])
    error = float(abs(found - case["y"]).max() / abs(case["y"]).max())
    times: list[float] = []
    while sum(times) < 0.5 or len(times) < 3:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    print("\n" + json.dumps([1e3 * statistics.median(times), error]))


def ask(runtime: str, stem: Path, batch: int, precision: str, limit: float) -> tuple[float, str]:
    """Milliseconds, or infinity, and the table's cell."""
    if is_decoder(stem) and runtime not in gpu_decoders.LOADERS:
        return np.inf, "-"
    command = [
        sys.executable,
        "-m",
        "bench.gpu",
        "--measure",
        runtime,
        str(stem),
        str(batch),
        precision,
    ]
    # In a bundle that folder also has the libraries that ours need.
    paths = [str(LIBRARIES) if runtime == "nnrt" else "", os.environ.get("LD_LIBRARY_PATH")]
    environment = {"NNRT_DEVICES": "vulkan", "LD_LIBRARY_PATH": ":".join(filter(None, paths))}
    # In a container it sees no GPU, unless it may take any adapter. It still takes the best.
    environment["ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"] = "1"
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=limit, env=os.environ | environment
        )
    except subprocess.TimeoutExpired:
        return np.inf, "timed out"
    # A runtime may crash as its process ends.
    lines = [
        line for line in done.stdout.splitlines() if line.startswith("[") and line.endswith("]")
    ]
    if not lines:
        print(runtime, stem.name, *done.stderr.strip().splitlines()[-1:], file=sys.stderr)
        return np.inf, "failed"
    ms, error = json.loads(lines[-1])
    return (ms, f"{ms:.3g} ({error:.0e})") if error < MOST_ERROR[precision] else (np.inf, "wrong")


def print_table(options: argparse.Namespace, precision: str) -> None:
    stems = [path.with_suffix("") for path in sorted(options.folder.glob("*.npz"))]
    cases = [
        (stem, batch)
        for stem, batch in itertools.product(stems, options.batches)
        if has_case(stem, batch, precision) and any(text in stem.name for text in options.only)
    ]
    if not cases:
        return
    titles = [f"{precision}: ms (error)", "Batch", *LOADERS, "Over the portable", "Over PyTorch"]
    print("\n|", " | ".join(titles), "|\n| --- " + "| ---: " * (len(titles) - 1) + "|")
    over_portable = []
    for stem, batch in cases:
        found = {name: ask(name, stem, batch, precision, options.limit) for name in LOADERS}
        peers = min(found[name][0] for name in PORTABLE), found["pytorch"][0]
        ratios = [ms / found["nnrt"][0] for ms in peers]
        cells = [cell for _, cell in found.values()]
        cells += [f"{ratio:.2f}x" if 0 < ratio < np.inf else "-" for ratio in ratios]
        print(f"| {stem.name} | {batch} |", " | ".join(cells), "|", flush=True)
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
    options = parser.parse_args()
    for precision in options.precisions:
        print_table(options, precision)


if __name__ == "__main__":
    main()
