"""Writes small networks of the layers that the real files lack, with random weights, in float32
and quantised both ways. They find the kernels that no large model has made anyone look at.

Usage, with requirements-export.txt: python -m bench.block_models FOLDER
Then time them as real files: python -m bench.real FOLDER
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from bench.real_forms import FORMS

relu = nn.ReLU()


class Block(nn.Module):  # type: ignore[misc, unused-ignore]
    """Computes formula(x, *layers)."""

    def __init__(self, formula: Callable[..., Any], *layers: Any) -> None:
        super().__init__()
        self.formula, self.layers = formula, nn.ModuleList(layers)

    def forward(self, x: Any) -> Any:
        return self.formula(x, *self.layers)


def conv(kind: Any, inputs: int, outputs: int, size: Any = 1, **options: Any) -> Any:
    padding = (np.atleast_1d(size) // 2 * options.get("dilation", 1)).tolist()
    return kind(inputs, outputs, size, padding=padding if padding[1:] else padding[0], **options)


conv1, conv2, conv3 = (partial(conv, kind) for kind in (nn.Conv1d, nn.Conv2d, nn.Conv3d))


def separable(make: Any, channels: int, size: Any, **options: Any) -> list[Any]:
    return [make(channels, channels, size, groups=channels, **options), make(channels, channels)]


def peaks(x: Any) -> Any:
    return (x * (functional.max_pool2d(x, 3, 1, 1) == x)).flatten(1).topk(100)[0]


def warp(x: Any, flow: Any, after: Any) -> Any:
    return after(functional.grid_sample(x, flow(x).tanh().permute(0, 2, 3, 1), align_corners=False))


def recur(x: Any, *layers: Any) -> Any:
    for layer in layers:
        x = layer(x)[0]
    return x


def blocks() -> dict[str, tuple[tuple[int, ...], list[Any]]]:
    """Each one's input shape, and its layers."""
    up, enlarge = nn.ConvTranspose2d, partial(nn.Upsample, scale_factor=2.0)
    atrous = [conv2(960, 256, 3, dilation=rate) for rate in (6, 12, 18)]
    tcn = [layer for n in (1, 16, 64) for layer in (conv1(64, 64, 3, dilation=n), nn.PReLU())]
    return {
        "alexnet": (
            (1, 3, 224, 224),
            [conv2(3, 96, 11, stride=4), relu, nn.LocalResponseNorm(5), nn.MaxPool2d(3, 2)],
        ),
        "aspp": ((1, 960, 33, 33), [Block(lambda x, *each: sum(f(x) for f in each), *atrous)]),
        "bilstm": (
            (100, 1, 128),
            [Block(recur, nn.LSTM(128, 256, 2, bidirectional=True), nn.GRU(512, 128))],
        ),
        "centernet": ((1, 64, 96, 96), [conv2(64, 80), nn.Sigmoid(), Block(peaks)]),
        "cumsum": ((1, 1000, 128), [nn.Linear(128, 256), Block(lambda x: x.cumsum(1))]),
        "dcgan": (
            (1, 100, 1, 1),
            [up(100, 256, 4), relu, up(256, 64, 4, 2, 1), relu, up(64, 64, 4, 2, 1, groups=64)],
        ),
        "espcn": (
            (1, 1, 160, 160),
            [conv2(1, 64, 5), nn.Tanh(), conv2(64, 9, 3), nn.PixelShuffle(3)],
        ),
        "flow": ((1, 32, 96, 96), [Block(warp, conv2(32, 2, 3), conv2(32, 32, 3))]),
        "gem": (
            (1, 128, 14, 14),
            [conv2(128, 512), Block(lambda x: x.clamp(min=1e-6).pow(3.0).mean((2, 3)).pow(1 / 3))],
        ),
        "large_kernels": (
            (1, 64, 56, 56),
            [one for size in (7, 9, (1, 11), (11, 1)) for one in separable(conv2, 64, size)],
        ),
        "lstm": ((50, 1, 64), [Block(recur, nn.LSTM(64, 512))]),
        "multiplier": ((1, 32, 56, 56), [conv2(32, 64, 3, groups=32), relu, conv2(64, 32)]),
        "quartznet": (
            (1, 256, 1500),
            [one for size in (33, 39, 7) for one in (*separable(conv1, 256, size), relu)],
        ),
        "segmenter": (
            (1, 64, 40, 40),
            [
                conv2(64, 21),
                enlarge(scale_factor=8.0, mode="bilinear"),
                Block(lambda x: x.argmax(1)),
            ],
        ),
        "sincnet": (
            (1, 1, 32000),
            [conv1(1, 80, 251, stride=10), nn.MaxPool1d(3), nn.LeakyReLU(), conv1(80, 60, 5)],
        ),
        "style": (
            (1, 3, 128, 128),
            [conv2(3, 32, 9), nn.InstanceNorm2d(32), relu, enlarge(), conv2(32, 3, 9)],
        ),
        "tcn": ((1, 64, 4000), tcn),
        "video": (
            (1, 3, 8, 56, 56),
            [conv3(3, 32, 3), relu, nn.MaxPool3d(2), conv3(32, 64, 3), relu, nn.AvgPool3d(2)],
        ),
        "vocoder": ((1, 128, 1000), [nn.ConvTranspose1d(128, 64, 16, 8, 4), conv1(64, 1, 7)]),
    }


def write_block(path: Path, shape: tuple[int, ...], layers: list[Any]) -> None:
    x = torch.randn(shape)
    np.savez(path.with_suffix(".npz"), x=x.numpy())
    network = nn.Sequential(*layers).eval()
    torch.onnx.export(network, (x,), path, input_names=["x"], opset_version=17, dynamo=False)
    for suffix, tool, _ in FORMS:
        if suffix in ("uint8", "qdq"):
            tool(path, path.with_suffix(f".{suffix}.onnx"))


if __name__ == "__main__":
    torch.manual_seed(0)
    (folder := Path(sys.argv[1], "blocks")).mkdir(parents=True, exist_ok=True)
    for name, block in blocks().items():
        write_block(folder / f"{name}.onnx", *block)
