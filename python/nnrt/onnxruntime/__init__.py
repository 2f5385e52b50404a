"""ONNX Runtime's Python interface, on nnrt.

import nnrt.onnxruntime as ort    # In your own code.
nnrt.onnxruntime.install()        # For the libraries that are imported afterwards.
"""

from nnrt._labels import ModelMetadata, NodeArg
from nnrt.onnxruntime._environment import disable_telemetry_events, enable_telemetry_events, get_all_providers, get_available_providers, get_build_info, get_device, get_version_string, preload_dlls, set_default_logger_severity, set_default_logger_verbosity
from nnrt.onnxruntime._options import ExecutionMode, ExecutionOrder, GraphOptimizationLevel, RunOptions, SessionOptions
from nnrt.onnxruntime._session import InferenceSession, set_seed
from nnrt.onnxruntime._values import IOBinding, OrtValue
from nnrt.onnxruntime._install import install
from nnrt.onnxruntime import capi

__version__ = get_version_string()

__all__ = ['ExecutionMode', 'ExecutionOrder', 'GraphOptimizationLevel', 'IOBinding', 'InferenceSession', 'ModelMetadata', 'NodeArg', 'OrtValue', 'RunOptions', 'SessionOptions', 'capi', 'disable_telemetry_events', 'enable_telemetry_events', 'get_all_providers', 'get_available_providers', 'get_build_info', 'get_device', 'get_version_string', 'install', 'preload_dlls', 'set_default_logger_severity', 'set_default_logger_verbosity', 'set_seed']
