"""Times what a language model's step is made of, beside ONNX Runtime, on one thread.

Usage, with the built package on PYTHONPATH: python -m bench.decoding
"""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper

import nnrt

LAYERS, WIDTH = 12, 2048
HEADS, SHARED_HEADS, HEAD_SIZE, TOKENS = 32, 8, 128, 4096
ROUNDS = 30
MIB = 1 << 20

Arrays = dict[str, NDArray[Any]]
rng = np.random.default_rng(0)


def normal(*shape: int) -> NDArray[np.float32]:
    return rng.standard_normal(shape, np.float32)


def save(path: Path, text: str, weights: Arrays | None = None) -> Path:
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 23]> model {text}')
    for name, values in (weights or {}).items():
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    onnx.save(model, path)
    return path


def products(folder: Path, kind: str) -> Path:
    nodes = ""
    weights: Arrays = {}
    for i in range(LAYERS):
        values = normal(WIDTH, WIDTH) / np.float32(WIDTH**0.5)
        if kind == "int8":
            scales = abs(values).max(0) / 127
            weights |= {f"q{i}": np.round(values / scales).astype(np.int8), f"s{i}": scales}
            nodes += f"w{i} = DequantizeLinear(q{i}, s{i}) "
        else:
            weights[f"w{i}"] = values.astype(kind)
        nodes += f"x{i + 1} = MatMul(x{i}, w{i}) "
    row = f"{'float16' if kind == 'float16' else 'float'}[1, {WIDTH}]"
    return save(folder / f"{kind}.onnx", f"({row} x0) => ({row} x{LAYERS}) {{ {nodes} }}", weights)


def runners(path: Path, feeds: Arrays) -> list[Callable[[], object]]:
    """Ours and ONNX Runtime's, once ours is seen to be right."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    ours = partial(nnrt.Session(path, threads=1).run, None, feeds)
    theirs = partial(onnxruntime.InferenceSession(path, options).run, None, feeds)
    # Its optimiser would round the activations of int8 weights to 8 bits too.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = onnxruntime.InferenceSession(path, options).run(None, feeds)[0]
    tolerance = 1e-2 if expected.dtype == np.float16 else 1e-4
    np.testing.assert_allclose(ours()[0], expected, 0, tolerance * abs(expected).max())
    return [ours, theirs]


def milliseconds(runs: list[Callable[[], object]]) -> list[float]:
    """The runs take turns, so that none finds its weights in a cache."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for run, own in zip(runs, times, strict=True):
            start = time.perf_counter()
            run()
            own.append(time.perf_counter() - start)
    return [1e3 * statistics.median(own) for own in times]


def peak_mib(path: Path) -> float:
    command = Path(nnrt.__file__).parent / "bin/nnrt"
    words = [str(command), "bench", str(path), "--threads", "1", "--runs", "1", "--json"]
    return float(json.loads(subprocess.check_output(words))["peak_memory_bytes"] / MIB)


def cases(folder: Path) -> Iterator[tuple[str, Path, Arrays]]:
    for kind in ("float32", "float16", "int8"):
        x = normal(1, WIDTH).astype(np.float16 if kind == "float16" else np.float32)
        yield f"{LAYERS} MatMuls of one row, {kind}", products(folder, kind), {"x0": x}
    query, cache = [1, HEADS, 1, HEAD_SIZE], [1, SHARED_HEADS, TOKENS, HEAD_SIZE]
    text = f"""(float{query} q, float{cache} k, float{cache} v) => (float{query} y) {{
        y = Attention(q, k, v)
    }}"""
    feeds = {"q": normal(*query), "k": normal(*cache), "v": normal(*cache)}
    yield f"One query over {TOKENS:,} tokens", save(folder / "step.onnx", text), feeds
    heads = [1, SHARED_HEADS, TOKENS, 64]
    text = f"""(float{heads} x, bool[{TOKENS}, {TOKENS}] mask) => (float{heads} y)
            <float size = {{8}}, float least = {{-3e38}}> {{
        keys = Transpose<perm=[0, 1, 3, 2]>(x)
        product = MatMul(x, keys)
        scores = Div(product, size)
        seen = Where(mask, scores, least)
        weights = Softmax(seen)
        y = MatMul(weights, x)
    }}"""
    feeds = {"x": normal(*heads), "mask": np.tri(TOKENS, dtype=bool)}
    yield f"{TOKENS:,} queries with a Where mask", save(folder / "prompt.onnx", text), feeds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = list(cases(Path(folder)))
        times = milliseconds([run for _, path, feeds in found for run in runners(path, feeds)])
        print("| Case | nnrt, ms | ONNX Runtime, ms | Ratio | File, MiB | Our peak, MiB |")
        print("| --- | ---: | ---: | ---: | ---: | ---: |")
        for (name, path, _), ours, theirs in zip(found, times[::2], times[1::2], strict=True):
            sizes = f"{path.stat().st_size / MIB:.0f} | {peak_mib(path):.0f}"
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {sizes} |")


if __name__ == "__main__":
    main()
