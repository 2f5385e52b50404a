"""Writes the networks that gpu.py times, for ONNX and ncnn, each with an input and PyTorch's
answer; and a language model with the same.

Usage, with requirements-gpu.txt: python -m bench.gpu_models FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pnnx
import torch
import transformers
from onnxruntime.transformers.float16 import convert_float_to_float16

from bench.gpu_decoders import EXPORTS
from bench.gpu_networks import INPUTS, make_input, make_network, repeat_weights


def convert_for_ncnn(network: Any, x: Any, stem: Path) -> None:
    shape = str(list(x.shape)).replace(" ", "") + ("" if x.is_floating_point() else "i64")
    files = [f"ncnn{part}={stem}.{part}" for part in ("bin", "param")]
    # pnnx leaves many files beside its source.
    with tempfile.TemporaryDirectory() as folder:
        traced = torch.jit.trace(network, x)
        traced.save(script := Path(folder, "model.pt"))
        command = [pnnx.EXEC_PATH, script, f"inputshape={shape}", "fp16=0", *files]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


def write_network(stem: Path) -> None:
    network, x = make_network(stem.name, "eager"), make_input(stem.name)
    with torch.no_grad():
        np.savez(stem, x=x.numpy(), y=network(x).numpy())
        convert_for_ncnn(network, x, stem)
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
    # A step after 32 tokens. Loaded again, the model has its angles in float32.
    tokens = make_input("minilm")[:, :33]
    exact = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        np.savez(folder, x=tokens.numpy(), y=exact(tokens).logits[:, -1].numpy())
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.save_pretrained(folder)
    for form in EXPORTS.values():
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-e", "webgpu"]
            command += ["-i", str(folder), "-o", f"{folder}.{form}", "-c", scratch, "-p", form]
            command += ["--extra_options", "hf_token=false", "prune_lm_head=true"]
            subprocess.run(command, check=True, stdout=sys.stderr)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir(parents=True, exist_ok=True)
    for name in INPUTS:
        write_network(target / name)
    write_decoder(target / "smol360M")
