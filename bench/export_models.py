#!/usr/bin/env python3
"""Writes the benchmark networks as ONNX files. Needs bench/requirements-export.txt."""

import argparse
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from timm.data.imagenet_info import ImageNetInfo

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
    labels = ImageNetInfo().label_descriptions()
    path.with_name("imagenet_labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")


def export_torchvision(
    name: str, path: Path, shape: tuple[int, ...] = IMAGE_SHAPE, **options: object
) -> None:
    network = torchvision.models.get_model(name, **options)
    calibrate_batch_norm(network)
    export(network, shape, path)


def export_encoder(path: Path) -> None:
    layers = [
        torch.nn.TransformerEncoderLayer(384, 12, 1536, activation="gelu", batch_first=True)
        for _ in range(6)
    ]
    export(torch.nn.Sequential(*layers), (1, 128, 384), path)


def export_vit(repository: str, path: Path) -> None:
    network = transformers.ViTForImageClassification.from_pretrained(
        repository, attn_implementation="eager"
    )
    export(network, IMAGE_SHAPE, path)


class CachedDecoder(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A language model whose cache is a flat list: each layer's keys, then its values."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        position_ids: torch.Tensor,
        *past: torch.Tensor,
    ) -> tuple[torch.Tensor, ...]:
        cache: Any = transformers.DynamicCache()
        for index, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            # Once a layer exists its tensors can be set, which leaves no copy in the graph.
            cache.update(keys, values, index)
            cache.layers[index].keys, cache.layers[index].values = keys, values
        logits = self.network(
            input_ids,
            attention_mask=attention_mask,
            position_ids=position_ids,
            past_key_values=cache,
        ).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def export_decoder(repository: str, path: Path) -> None:
    """One graph takes a prompt, with an empty cache, and each later token."""
    network = transformers.AutoModelForCausalLM.from_pretrained(
        repository, attn_implementation="eager"
    )
    heads, width = network.config.num_attention_heads, network.config.hidden_size
    layers = range(network.config.num_hidden_layers)
    parts = [f"{layer}.{part}" for layer in layers for part in ("key", "value")]
    past, new = 5, 3
    inputs = {
        "input_ids": (torch.arange(new)[None], {1: "new"}),
        "attention_mask": (torch.ones(1, past + new, dtype=torch.int64), {1: "total"}),
        "position_ids": (torch.arange(past, past + new)[None], {1: "new"}),
    } | {
        f"past_key_values.{part}": (torch.randn(1, heads, past, width // heads), {2: "past"})
        for part in parts
    }
    outputs = {"logits": {1: "new"}} | {f"present.{part}": {2: "total"} for part in parts}
    torch.onnx.export(
        CachedDecoder(network).eval(),
        tuple(example for example, _ in inputs.values()),
        str(path),
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_axes={name: axes for name, (_, axes) in inputs.items()} | outputs,
        opset_version=OPSET,
        dynamo=False,
    )


def download(repository: str, file: str, path: Path) -> None:
    shutil.copyfile(hf_hub_download(repository, file), path)


MODELS: dict[str, Callable[[Path], None]] = {
    "resnet18": partial(export_timm, "resnet18.a1_in1k"),
    "resnet50": partial(export_timm, "resnet50.a1_in1k"),
    "mobilenet_v2": partial(export_torchvision, "mobilenet_v2"),
    "mobilenet_v3_large": partial(export_torchvision, "mobilenet_v3_large"),
    "efficientnet_b0": partial(export_torchvision, "efficientnet_b0"),
    "squeezenet1_1": partial(export_torchvision, "squeezenet1_1"),
    "regnet_y": partial(export_torchvision, "regnet_y_400mf"),
    "resnext50": partial(export_torchvision, "resnext50_32x4d"),
    "shufflenet_v2": partial(export_torchvision, "shufflenet_v2_x1_0"),
    "mnasnet": partial(export_torchvision, "mnasnet1_0"),
    "lraspp": partial(
        export_torchvision,
        "lraspp_mobilenet_v3_large",
        shape=(1, 3, 512, 512),
        weights_backbone=None,
    ),
    "minilm": partial(download, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "encoder": export_encoder,
    "vit_b16": partial(export_vit, "google/vit-base-patch16-224"),
    "distilgpt2": partial(export_decoder, "distilbert/distilgpt2"),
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
