#!/usr/bin/env python3
"""Writes NAME_int8.onnx beside the networks that export_models.py wrote.

Needs onnx, onnxruntime and Pillow (see docs/performance.md).
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import quantization
from PIL import Image

# Image classifiers are calibrated; a transformer finds its ranges at run time.
STATIC_MODELS = ("resnet50", "mobilenet_v2")
DYNAMIC_MODELS = ("minilm",)
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)

Batch = NDArray[np.float32]


def load_photograph(path: Path) -> Batch:
    """The image as an ImageNet classifier takes it."""
    pixels = np.asarray(Image.open(path).convert("RGB").resize((224, 224))) / 255
    normalised = (pixels - IMAGENET_MEAN) / IMAGENET_DEVIATION
    return np.ascontiguousarray(normalised.transpose(2, 0, 1)[None], dtype=np.float32)


class Photographs:
    """Feeds ONNX Runtime's calibration."""

    def __init__(self, paths: list[Path]) -> None:
        self._feeds = ({"input": load_photograph(path)} for path in paths)

    def get_next(self) -> dict[str, Batch] | None:
        return next(self._feeds, None)


def quantize_static(source: Path, target: Path, photographs: list[Path]) -> None:
    # Unsigned activations and signed weights are what ONNX Runtime is fastest with on x86.
    quantization.quantize_static(
        source,
        target,
        Photographs(photographs),
        quant_format=quantization.QuantFormat.QDQ,
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )


def main() -> None:
    models = STATIC_MODELS + DYNAMIC_MODELS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where NAME.onnx is")
    parser.add_argument("photographs", type=Path, nargs="+", help="a few images to calibrate on")
    parser.add_argument("--only", nargs="+", choices=models, default=models)
    args = parser.parse_args()
    for name in args.only:
        source, target = args.folder / f"{name}.onnx", args.folder / f"{name}_int8.onnx"
        if name in STATIC_MODELS:
            quantize_static(source, target, args.photographs)
        else:
            quantization.quantize_dynamic(source, target, op_types_to_quantize=["MatMul"])
        print(target)


if __name__ == "__main__":
    main()
