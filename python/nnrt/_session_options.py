"""What ONNX Runtime's SessionOptions would change in a model's answers.

The object does not tell which initializers and dimensions it overrides. So ONNX Runtime, where it
comes from, loads a stand-in with the model's names and none of its weights.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from nnrt import _native
from nnrt._errors import UnsupportedError
from nnrt._values import decode

_MARK = b"not replaced"
# The stand-in must write no file and start no thread.
_QUIET = {
    "optimized_model_filepath": "",
    "enable_profiling": False,
    "intra_op_num_threads": 1,
    "inter_op_num_threads": 1,
    "log_severity_level": 4,
}


def overridden_shapes(options: Any, model: Path | bytes) -> dict[str, list[int | None]]:
    """The inputs whose free dimensions `options` fixes. Raises if it replaces a weight."""
    runtime = sys.modules.get("onnxruntime")
    # nnrt.onnxruntime may be in its place, and refuses at once what would change an answer.
    if (
        runtime is None
        or runtime.__name__ != "onnxruntime"
        or not isinstance(options, runtime.SessionOptions)
    ):
        return {}
    made = _native.stand_in(os.fsencode(model), isinstance(model, Path), _MARK)
    if made is None:
        return {}
    stand_in, inputs = made
    declared = {decode(name): dims for name, dims in inputs}
    try:
        with _quietly(options):
            session = runtime.InferenceSession(
                stand_in,
                options,
                ["CPUExecutionProvider"],
                enable_fallback=False,
            )
        shapes = {value.name: value.shape for value in session.get_inputs()}
        weights = [value.name for value in session.get_outputs()]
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
        if extents != [dim if dim >= 0 else None for dim in declared[name]]:
            pins[name] = extents
    return pins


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
