"""Puts this package in ONNX Runtime's place."""

import importlib
import sys
from importlib.machinery import PathFinder
from pathlib import Path

# It also holds the package metadata that libraries look for.
_PATH = str(Path(__file__).with_name("_path"))
_CORE = (
    "",
    ".capi",
    ".capi._pybind_state",
    ".capi.onnxruntime_inference_collection",
    ".capi.onnxruntime_pybind11_state",
)
_TOOLS = ("transformers", "transformers.io_binding_helper")


def install() -> None:
    """Makes `import onnxruntime` give this package, here and in multiprocessing's children.

    Libraries that are imported already keep ONNX Runtime. If that is installed, its tools in
    Python, such as `onnxruntime.quantization`, can still be imported.
    """
    others = [folder for folder in sys.path if folder != _PATH]
    sys.path[:] = [_PATH, *others]
    for name in _CORE:
        sys.modules[f"onnxruntime{name}"] = importlib.import_module(f"nnrt.onnxruntime{name}")
    package = sys.modules["onnxruntime"]
    real = PathFinder.find_spec("onnxruntime", others)
    if real is not None and real.origin is not None:
        package.__path__[:] = [str(Path(real.origin).parent), str(Path(__file__).parent)]
        return
    for name in _TOOLS:
        sys.modules[f"onnxruntime.{name}"] = importlib.import_module(f"nnrt.onnxruntime.{name}")
