"""Writes the networks that gpu.py times, each for ONNX, ncnn and PyTorch, with an input and
PyTorch's answer. Their weights repeat a short random list, so that they compress to very little.

Usage, with requirements-gpu.txt: python bench/gpu_models.py FOLDER
"""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pnnx
import torch
import torchvision
import transformers
from onnxruntime.transformers.float16 import convert_float_to_float16

# A prime, so that no two rows of a matrix are alike.
PERIOD = 4099
IMAGE = (1, 3, 224, 224)


def repeat_weights(network: Any, gain: float = 1) -> Any:
    for weights in network.parameters():
        if weights.dim() > 1:
            pattern = torch.randn(PERIOD) * (gain / weights[0].numel()) ** 0.5
            flat = pattern.repeat(weights.numel() // PERIOD + 1)[: weights.numel()]
            weights.data = flat.view(weights.shape).to(weights.dtype)
    return network.eval()


class FirstOutput(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Any) -> Any:
        return self.network(x, return_dict=False)[0]


def convolutional(name: str) -> tuple[Any, Any]:
    return repeat_weights(torchvision.models.get_model(name), gain=2), torch.randn(IMAGE)


def transformer(kind: Any, config: Any, x: Any) -> tuple[Any, Any]:
    config._attn_implementation = "eager"
    return repeat_weights(FirstOutput(kind(config))), x


NETWORKS: dict[str, Callable[[], tuple[Any, Any]]] = {
    "resnet50": lambda: convolutional("resnet50"),
    "mobilenet_v2": lambda: convolutional("mobilenet_v2"),
    "efficientnet_b0": lambda: convolutional("efficientnet_b0"),
    "minilm": lambda: transformer(
        transformers.BertModel,
        transformers.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536),
        torch.randint(30000, (1, 128)),
    ),
    "vit_b16": lambda: transformer(
        transformers.ViTForImageClassification,
        transformers.ViTConfig(num_labels=1000),
        torch.randn(IMAGE),
    ),
    "whisper_tiny_encoder": lambda: transformer(
        transformers.models.whisper.modeling_whisper.WhisperEncoder,
        transformers.WhisperConfig(),
        torch.randn(1, 80, 3000),
    ),
}


def convert_for_ncnn(script: Path, x: Any) -> None:
    """pnnx leaves many files beside its source, and gives up on some networks."""
    shape = str(list(x.shape)).replace(" ", "") + ("" if x.is_floating_point() else "i64")
    files = [f"ncnn{part}={script.with_suffix('.' + part)}" for part in ("bin", "param")]
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(subprocess.SubprocessError):
        (link := Path(folder, "model.pt")).symlink_to(script)
        command = [pnnx.EXEC_PATH, link, f"inputshape={shape}", "fp16=0", *files]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


def write_network(stem: Path) -> None:
    network, x = NETWORKS[stem.name]()
    with torch.no_grad():
        np.savez(stem, x=x.numpy(), y=network(x).numpy())
        torch.jit.trace(network, x).save(stem.with_suffix(".pt"))
    convert_for_ncnn(stem.with_suffix(".pt"), x)
    torch.onnx.export(
        network,
        (x,),
        path := str(stem.with_suffix(".onnx")),
        input_names=["x"],
        output_names=["y"],
        dynamic_axes={"x": {0: "batch"}, "y": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    halves = convert_float_to_float16(onnx.load(path), keep_io_types=True)
    onnx.save(halves, stem.with_suffix(".float16.onnx"))


def write_decoder(folder: Path) -> None:
    """SmolLM2-360M's shapes."""
    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=960,
        intermediate_size=2560,
        num_attention_heads=15,
        num_key_value_heads=5,
        tie_word_embeddings=True,
    )
    repeat_weights(transformers.LlamaForCausalLM(config).bfloat16()).save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.save_pretrained(folder)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for name in NETWORKS:
        write_network(target / name)
    write_decoder(target / "smol360M")
