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
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.engines.nnrt_engine import NnrtEngine
from bench.job import Array, Job

LIBRARIES = Path(__file__).resolve().parents[1] / "build/release/lib"
Run = Callable[[], Array]

# The largest difference from PyTorch on a CPU, over its largest value, that still counts as right.
MOST_ERROR = {"float32": 1e-3, "float16": 5e-2}
PORTABLE = ("ncnn", "webgpu")


def load_nnrt(stem: Path, x: Array, float16: bool) -> Run:
    model, pinned = stem.with_suffix(".onnx"), {"batch": len(x)}
    engine = NnrtEngine(Job("nnrt", model, 1, LIBRARIES, {"x": x}, ["y"], pinned, float16=float16))
    engine.feed("x", x)

    def run() -> Array:
        engine.run()
        return engine.output("y")

    return run


def load_ncnn(stem: Path, x: Array, float16: bool) -> Run:
    """It has no batch axis, so it runs the items in turn."""
    import ncnn

    net = ncnn.Net()
    options = net.opt
    options.use_vulkan_compute = True
    options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = float16
    options.use_bf16_storage = False
    if ncnn.get_gpu_count() == 0:
        raise RuntimeError("it finds no GPU")
    files = [str(stem.with_suffix(suffix)) for suffix in (".param", ".bin")]
    if net.load_param(files[0]) or net.load_model(files[1]):
        raise RuntimeError("it cannot load the converted model")
    items = [
        ncnn.Mat(item.astype(np.int32) if item.dtype.kind == "i" else item).clone() for item in x
    ]

    def run_one(item: Any) -> Array:
        with net.create_extractor() as extractor:
            extractor.input("in0", item)
            return np.array(extractor.extract("out0")[1])

    return lambda: np.stack([run_one(item) for item in items])


def load_webgpu(stem: Path, x: Array, float16: bool) -> Run:
    import onnxruntime
    import onnxruntime_ep_webgpu as webgpu

    onnxruntime.disable_telemetry_events()
    onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    devices = [one for one in onnxruntime.get_ep_devices() if one.ep_name == webgpu.get_ep_name()]
    if not devices:
        raise RuntimeError("it finds no GPU")
    options = onnxruntime.SessionOptions()
    options.add_provider_for_devices(devices[:1], {})
    options.add_free_dimension_override_by_name("batch", len(x))
    model = stem.with_suffix(".float16.onnx" if float16 else ".onnx")
    session = onnxruntime.InferenceSession(model, options, enable_fallback=False)
    return lambda: np.asarray(session.run(None, {"x": x})[0])


def load_pytorch(stem: Path, x: Array, float16: bool) -> Run:
    import torch

    from bench.gpu_networks import make_network

    if not torch.cuda.is_available():
        raise RuntimeError("it finds no GPU")
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    dtype = torch.float16 if float16 else torch.float32
    network = make_network(stem.name, "sdpa").to("cuda", dtype)
    source = torch.from_numpy(x).pin_memory()
    fed = source.to("cuda", dtype if source.is_floating_point() else None)
    # Capturing needs the tuning done, on a stream of its own.
    with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call, unused-ignore]
        for _ in range(5):
            network(fed)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        result = network(fed).float()

    def run() -> Array:
        fed.copy_(source)
        graph.replay()
        return np.asarray(result.cpu())

    return run


LOADERS = {"nnrt": load_nnrt, "ncnn": load_ncnn, "webgpu": load_webgpu, "pytorch": load_pytorch}


def measure(runtime: str, stem: str, batch: str, precision: str) -> None:
    """Runs in a process of its own, and prints its median in milliseconds, and its error."""
    case = np.load(f"{stem}.npz")
    run = LOADERS[runtime](Path(stem), case["x"].repeat(int(batch), 0), precision == "float16")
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
    titles = [f"{precision}: ms (error)", "Batch", *LOADERS, "Over the portable", "Over PyTorch"]
    print("\n|", " | ".join(titles), "|\n| --- " + "| ---: " * (len(titles) - 1) + "|")
    stems = [path.with_suffix("") for path in sorted(options.folder.glob("*.npz"))]
    over_portable = []
    for stem, batch in itertools.product(stems, options.batches):
        if not any(text in stem.name for text in options.only):
            continue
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
