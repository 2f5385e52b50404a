"""Writes the float16 and quantised forms of real files, with ONNX Runtime's own tools.

Usage, on a folder that real_models.py has filled: python -m bench.real_forms FOLDER
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.transformers import float16


def halve(source: Path, target: Path) -> None:
    onnx.save(float16.convert_float_to_float16(onnx.load(source), keep_io_types=True), target)


def quantize_dynamic(weights: quantization.QuantType, source: Path, target: Path) -> None:
    types = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(
        onnx.load(source), target, weight_type=weights, extra_options=types
    )


def quantize_static(source: Path, target: Path) -> None:
    class Reader:
        get_next = partial(next, iter([dict(np.load(source.with_suffix(".npz")))]), None)

    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(onnx.load(source), target, Reader, activation_type=unsigned)


TRANSFORMERS = ("fastembed/*", "whisper/encoder*", "whisper/decoder_model", "t5/decoder_model")
# The suffix, the tool, and the files that get it.
FORMS = (
    ("fp16", halve, (*TRANSFORMERS, "rapidocr/*det*")),
    ("int8", partial(quantize_dynamic, quantization.QuantType.QInt8), TRANSFORMERS),
    (
        "uint8",
        partial(quantize_dynamic, quantization.QuantType.QUInt8),
        ("rapidocr/*", "dinov2/*", "piper/*"),
    ),
    ("qdq", quantize_static, ("ddddocr/common", "rapidocr/*det*")),
)


def forms_of(inputs: Path) -> list[Path]:
    """The files that take these recorded inputs."""
    names = [inputs.stem, *(f"{inputs.stem}.{suffix}" for suffix, _, _ in FORMS)]
    return [path for name in names if (path := inputs.with_name(f"{name}.onnx")).exists()]


if __name__ == "__main__":
    for suffix, tool, patterns in FORMS:
        for pattern in patterns:
            for recorded in Path(sys.argv[1]).glob(f"{pattern}.npz"):
                if not (made := recorded.with_suffix(f".{suffix}.onnx")).exists():
                    tool(recorded.with_suffix(".onnx"), made)
