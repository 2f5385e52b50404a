"""A network in each runtime that gpu.py times, as a function from host to host."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.engines.nnrt_engine import NnrtEngine
from bench.job import Array, Job

LIBRARIES = Path(__file__).resolve().parents[1] / "build/release/lib"
Run = Callable[[], Array]


def load_nnrt(stem: Path, x: Array, precision: str) -> Run:
    model, pinned = stem.with_suffix(".onnx"), {"batch": len(x)}
    engine = NnrtEngine(
        Job("nnrt", model, 1, LIBRARIES, {"x": x}, ["y"], pinned, float16=precision == "float16")
    )
    engine.feed("x", x)

    def run() -> Array:
        engine.run()
        return engine.output("y")

    return run


def load_ncnn(stem: Path, x: Array, precision: str) -> Run:
    """It has no batch axis, so it runs the items in turn."""
    import ncnn

    net = ncnn.Net()
    options = net.opt
    options.use_vulkan_compute = True
    options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = (
        precision == "float16"
    )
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


def open_webgpu(model: Path, pinned: dict[str, int]) -> Any:
    import onnxruntime
    import onnxruntime_ep_webgpu as webgpu

    onnxruntime.disable_telemetry_events()
    onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    devices = [one for one in onnxruntime.get_ep_devices() if one.ep_name == webgpu.get_ep_name()]
    if not devices:
        raise RuntimeError("it finds no GPU")
    options = onnxruntime.SessionOptions()
    options.add_provider_for_devices(devices[:1], {})
    for name, extent in pinned.items():
        options.add_free_dimension_override_by_name(name, extent)
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def load_webgpu(stem: Path, x: Array, precision: str) -> Run:
    model = stem.with_suffix(".float16.onnx" if precision == "float16" else ".onnx")
    session = open_webgpu(model, {"batch": len(x)})
    return lambda: np.asarray(session.run(None, {"x": x})[0])


def captured(prepare: Callable[[str], Any], x: Array, dtype: Any) -> Run:
    """A CUDA graph of the function that prepare(device) gives."""
    import torch

    if not torch.cuda.is_available():
        raise RuntimeError("it finds no GPU")
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    network = prepare("cuda")
    source = torch.from_numpy(x).pin_memory()
    fed = source.to("cuda")

    def compute() -> Any:
        return network(fed.to(dtype) if fed.is_floating_point() else fed).float()

    @functools.cache
    def capture() -> tuple[Any, Any, Any]:
        # Capturing needs the tuning done, on a stream of its own.
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(5):
                compute()
        torch.cuda.synchronize()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            result = compute()
        return graph, result, torch.empty(result.shape).pin_memory()

    def run() -> Array:
        graph, result, target = capture()
        fed.copy_(source, non_blocking=True)
        graph.replay()
        return np.asarray(target.copy_(result))

    return run


def load_pytorch(stem: Path, x: Array, precision: str) -> Run:
    import torch

    from bench.gpu_networks import make_network

    dtype = getattr(torch, precision)
    return captured(lambda device: make_network(stem.name, "sdpa").to(device, dtype), x, dtype)


LOADERS = {"nnrt": load_nnrt, "ncnn": load_ncnn, "webgpu": load_webgpu, "pytorch": load_pytorch}
