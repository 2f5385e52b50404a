"""ONNX models written in onnx's text syntax, and ONNX Runtime as their oracle."""

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike
from ohnn import Session


def parse(text: str, opset: int = 21) -> onnx.ModelProto:
    """`text` is a graph without its name, and then any functions of the domain "local"."""
    imports = f'["": {opset}, "local": 1, "com.microsoft": 1]'
    header = f'<domain: "local", opset_import: {imports}>'
    body = text.replace("function ", f"{header} ")
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}> model {body}")


def load(text: str, device: str | None = None, opset: int = 21, **configs: object) -> Session:
    return Session(parse(text, opset).SerializeToString(), device, False, **configs)


def open_in_onnxruntime(data: bytes, optimize: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(data, options)


def check_against_onnxruntime(
    text: str, device: str, *runs: list[ArrayLike], opset: int = 21
) -> None:
    """Feeds each list of inputs in turn to one session of each runtime."""
    data = parse(text, opset).SerializeToString()
    oracle = open_in_onnxruntime(data)
    with Session(data, device) as session:
        for inputs in runs:
            feeds = {
                info.name: np.asarray(value, info.dtype)
                for info, value in zip(session.inputs, inputs, strict=True)
            }
            results = session.run(*feeds.values())
            for result, expected in zip(results, oracle.run(None, feeds), strict=True):
                np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6, strict=True)
