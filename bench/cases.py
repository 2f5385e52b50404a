"""The rows of the benchmark: a model file, and what it is fed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from PIL import Image

from bench.job import Array, Job


@dataclass(frozen=True)
class Case:
    title: str
    model: str
    tokens: int = 0
    # Whether one-token steps are timed, after a prompt of `tokens`.
    steps: bool = False


CASES = {
    "resnet18": Case("ResNet-18", "resnet18"),
    "resnet50": Case("ResNet-50", "resnet50"),
    "mobilenet_v2": Case("MobileNetV2", "mobilenet_v2"),
    "mobilenet_v3_large": Case("MobileNetV3-Large", "mobilenet_v3_large"),
    "efficientnet_b0": Case("EfficientNet-B0", "efficientnet_b0"),
    "squeezenet1_1": Case("SqueezeNet 1.1", "squeezenet1_1"),
    "regnet_y": Case("RegNet-Y 400MF", "regnet_y"),
    "resnext50": Case("ResNeXt-50", "resnext50"),
    "shufflenet_v2": Case("ShuffleNetV2", "shufflenet_v2"),
    "mnasnet": Case("MnasNet", "mnasnet"),
    "lraspp": Case("LR-ASPP, 512 x 512", "lraspp"),
    "minilm_16": Case("MiniLM, 16 tokens", "minilm", tokens=16),
    "minilm_128": Case("MiniLM, 128 tokens", "minilm", tokens=128),
    "encoder": Case("Six-layer encoder", "encoder"),
    "vit_b16": Case("ViT-B/16", "vit_b16"),
    "distilgpt2_prompt": Case("DistilGPT-2, 64-token prompt", "distilgpt2", tokens=64),
    "distilgpt2_step": Case("DistilGPT-2, token step", "distilgpt2", tokens=64, steps=True),
}

PAST, PRESENT = "past_key_values.", "present."


def photograph(height: int, width: int) -> Array:
    """A real picture, since a quantised model is calibrated for those and not for noise."""
    from matplotlib import cbook  # Here, so that the tests need no Matplotlib.

    with Image.open(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))) as image:
        pixels = np.asarray(image.resize((width, height))) / 255
    normalised: Array = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return normalised.transpose(2, 0, 1)[None]


def shape_of(value: Any, tokens: int) -> list[int]:
    """A dynamic batch is 1, a KV cache starts empty, and other dynamic sizes count tokens."""
    length = 0 if value.name.startswith(PAST) else tokens
    dims = value.type.tensor_type.shape.dim
    return [dim.dim_value or (length if axis else 1) for axis, dim in enumerate(dims)]


def make_feed(name: str, shape: list[int]) -> Array:
    random = np.random.default_rng(0)
    match name, shape:
        case "input_ids", _:
            return random.integers(1000, 20000, shape)
        case "attention_mask", _:
            return np.ones(shape, np.int64)
        case "token_type_ids", _:
            return np.zeros(shape, np.int64)
        case "position_ids", [1, tokens]:
            return np.arange(tokens)[None]
        case _, [1, 3, height, width]:
            return np.ascontiguousarray(photograph(height, width), np.float32)
    return random.standard_normal(shape, np.float32)


def make_job(case: Case, model: Path, libraries: Path) -> Job:
    """The case for nnrt on one thread."""
    graph = onnx.load(model).graph
    feeds = {v.name: make_feed(v.name, shape_of(v, case.tokens)) for v in graph.input}
    pinned = {
        dim.dim_param: size
        for value in graph.input
        for dim, size in zip(value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=True)
        if dim.dim_param
    }
    carried = {name.replace(PAST, PRESENT): name for name in feeds if name.startswith(PAST)}
    return Job(
        runtime="nnrt",
        model=model,
        threads=1,
        libraries=libraries,
        feeds=feeds,
        outputs=[value.name for value in graph.output],
        # One session takes a decoder's prompt and its steps, so its shapes stay dynamic.
        pinned={} if carried else pinned,
        carried=carried if case.steps else {},
    )
