#!/usr/bin/env python3
"""Writes the benchmark networks as ONNX files.

Needs torch, torchvision, timm, onnx and huggingface_hub (see docs/performance.md).
"""

import argparse
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import timm
import torch
import torchvision
from huggingface_hub import hf_hub_download

OPSET = 17
IMAGE_SHAPE = (1, 3, 224, 224)


def export(network: torch.nn.Module, shape: tuple[int, ...], path: Path) -> None:
    # Gradients stay on: without them PyTorch picks a fused encoder that it cannot export.
    torch.onnx.export(
        network.eval(),
        (torch.randn(shape),),
        str(path),
        input_names=["input"],
        output_names=["output"],
        opset_version=OPSET,
        dynamo=False,
    )


def calibrate_batch_norm(network: torch.nn.Module) -> None:
    """Gives an untrained network real statistics, or its activations fade to zero."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None  # A plain average over the batches.
    network.train()
    with torch.no_grad():
        for _ in range(2):
            network(torch.randn(8, *IMAGE_SHAPE[1:]))


def export_timm(name: str, path: Path) -> None:
    export(timm.create_model(name, pretrained=True), IMAGE_SHAPE, path)
    labels = timm.data.ImageNetInfo().label_descriptions()
    path.with_name("imagenet_labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")


def export_torchvision(name: str, path: Path) -> None:
    network = torchvision.models.get_model(name)
    calibrate_batch_norm(network)
    export(network, IMAGE_SHAPE, path)


def export_encoder(path: Path) -> None:
    layers = [
        torch.nn.TransformerEncoderLayer(384, 12, 1536, activation="gelu", batch_first=True)
        for _ in range(6)
    ]
    export(torch.nn.Sequential(*layers), (1, 128, 384), path)


def download(repository: str, file: str, path: Path) -> None:
    shutil.copyfile(hf_hub_download(repository, file), path)


MODELS: dict[str, Callable[[Path], None]] = {
    "resnet18": partial(export_timm, "resnet18.a1_in1k"),
    "resnet50": partial(export_timm, "resnet50.a1_in1k"),
    "mobilenet_v2": partial(export_torchvision, "mobilenet_v2"),
    "minilm": partial(download, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "encoder": export_encoder,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write NAME.onnx")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        torch.manual_seed(0)
        path = args.folder / f"{name}.onnx"
        MODELS[name](path)
        print(path)


if __name__ == "__main__":
    main()
