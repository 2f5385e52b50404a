"""What ONNX Runtime's SessionOptions would change in a model's answers.

The object does not tell which initializers and dimensions it overrides. So ONNX Runtime, where it
comes from, loads a stand-in with the model's names and none of its weights.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nnrt._errors import UnsupportedError
from nnrt._wire import Message, field

_UINT8 = 2
_MARK = b"not replaced"
# The stand-in must write no file and start no thread.
_QUIET = {
    "optimized_model_filepath": "",
    "enable_profiling": False,
    "intra_op_num_threads": 1,
    "inter_op_num_threads": 1,
    "log_severity_level": 4,
}


def overridden_shapes(options: Any, model: Message) -> dict[str, list[int | None]]:
    """The inputs whose free dimensions `options` fixes. Raises if it replaces a weight."""
    runtime = sys.modules.get("onnxruntime")
    if runtime is None or not isinstance(options, runtime.SessionOptions):
        return {}
    graph = model[7]
    weights = sorted(set(_weight_names(graph)))
    inputs = {value.text(1): value for value in graph.each(11) if value.text(1) not in weights}
    try:
        with _quietly(options):
            session = runtime.InferenceSession(
                _stand_in(weights, list(inputs.values())),
                options,
                ["CPUExecutionProvider"],
                enable_fallback=False,
            )
        shapes = {value.name: value.shape for value in session.get_inputs()}
        values = session.run(weights, _feeds(shapes)) if weights else []
    except Exception as error:
        raise UnsupportedError(
            f"sess_options holds what nnrt cannot honour, such as external initializers: {error}"
        ) from None
    replaced = [
        name for name, value in zip(weights, values, strict=True) if value.tobytes() != _MARK
    ]
    if replaced:
        raise UnsupportedError(
            f"sess_options.add_initializer is not supported; it would replace {replaced}"
        )
    pins: dict[str, list[int | None]] = {}
    for name, shape in shapes.items():
        extents = [dim if isinstance(dim, int) else None for dim in shape]
        if extents != [dim.extent() for dim in inputs[name][2][1][2].each(1)]:
            pins[name] = extents
    return pins


def _weight_names(graph: Message) -> Iterator[str]:
    """To ONNX Runtime, a Constant node is an initializer too."""
    yield from (tensor.text(8) for tensor in graph.each(5))
    for node in graph.each(1):
        operator = node.text(4)
        if operator == "Constant":
            yield node.text(2)
        elif operator in ("If", "Loop", "Scan"):
            for attribute in node.each(5):
                yield from _weight_names(attribute[6])


def _stand_in(weights: list[str], inputs: list[Message]) -> bytes:
    """A model with these inputs, all of bytes, whose weights are its outputs."""
    of_bytes = field(1, _UINT8)
    graph = field(2, "stand-in")
    for value in inputs:
        shape = b"".join(field(2, bytes(shape)) for shape in value[2][1].each(2))
        declared = field(1, value.text(1)) + field(2, field(1, of_bytes + shape))
        graph += field(11, declared)
    for name in weights:
        graph += field(
            5, field(1, len(_MARK)) + field(2, _UINT8) + field(8, name) + field(9, _MARK)
        )
        graph += field(12, field(1, name) + field(2, field(1, of_bytes)))
    return field(1, 8) + field(8, field(2, 13)) + field(7, graph)


def _feeds(shapes: dict[str, list[Any]]) -> dict[str, Any]:
    return {
        name: np.empty([dim if isinstance(dim, int) else 0 for dim in shape], np.uint8)
        for name, shape in shapes.items()
    }


@contextmanager
def _quietly(options: Any) -> Iterator[None]:
    before = {name: getattr(options, name) for name in _QUIET}
    try:
        for name, value in _QUIET.items():
            setattr(options, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(options, name, value)
