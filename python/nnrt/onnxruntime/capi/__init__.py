"""ONNX Runtime's private modules, which libraries import its names from too."""

import sys

from nnrt.onnxruntime.capi import onnxruntime_pybind11_state

_pybind_state = onnxruntime_inference_collection = onnxruntime_pybind11_state
for _name in ("_pybind_state", "onnxruntime_inference_collection"):
    sys.modules[f"{__name__}.{_name}"] = onnxruntime_pybind11_state
