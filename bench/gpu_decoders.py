"""A language model's step for gpu.py: the last of some tokens, after the others. Each run takes
that step again, from the token on the host to its logits there. The caches stay on the device.
"""

import ctypes
import itertools
import json
import os
from ctypes import POINTER, c_char_p, c_float, c_int32, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from bench.gpu_runtimes import LIBRARIES, Run, captured, open_webgpu
from bench.job import Array

# The peer's exports, by our name for such weights.
EXPORTS = {"q4_0": "int4", "float16": "fp16"}


class Options(ctypes.Structure):
    """NNRT_LanguageOptions."""

    _fields_ = (
        ("size", c_size_t),
        ("device", c_char_p),
        ("fallback", c_char_p),
        ("threads", c_int32),
        ("context", c_int32),
        ("quantize", c_char_p),
        ("unused", c_void_p * 5),
    )


def load_nnrt(folder: Path, tokens: Array, weights: str) -> Run:
    api = ctypes.CDLL(str(LIBRARIES / "libneural_network_runtime.so"))
    api.NNRT_OpenLanguageModel.restype = api.NNRT_CreateSequence.restype = c_void_p
    api.NNRT_Feed.restype, api.NNRT_GetLastError.restype = POINTER(c_float), c_char_p

    def sound(result: Any) -> Any:
        if not result:
            raise RuntimeError(api.NNRT_GetLastError().decode())
        return result

    quantize = None if weights == "float16" else weights.encode()
    options = Options(ctypes.sizeof(Options), b"vulkan", quantize=quantize)
    model = c_void_p(sound(api.NNRT_OpenLanguageModel(os.fsencode(folder), ctypes.byref(options))))
    sequence = c_void_p(sound(api.NNRT_CreateSequence(model)))
    size = api.NNRT_GetVocabularySize(model)

    def feed(part: Array) -> Array:
        logits = api.NNRT_Feed(sequence, (c_int32 * len(part))(*part), c_size_t(len(part)))
        return np.ctypeslib.as_array(sound(logits), (size,))

    steps = itertools.count()

    # Decoding never rewinds, so the median run does not either, and sees some more tokens.
    def run() -> Array:
        if next(steps) % 16 == 0:
            sound(api.NNRT_RewindSequence(sequence, c_size_t(len(tokens) - 1)) == 0)
        return feed(tokens[-1:])

    feed(tokens[:-1])
    return run


def load_webgpu(folder: Path, tokens: Array, weights: str) -> Run:
    session = open_webgpu(folder.with_suffix(f".{EXPORTS[weights]}") / "model.onnx", {})
    config = json.loads((folder / "config.json").read_bytes())
    # As in onnxruntime-genai, a cache has room for what is to come, and grows in place.
    room = np.zeros((1, config["num_key_value_heads"], 64, config["head_dim"]), np.float16)
    pasts = [arg.name for arg in session.get_inputs() if arg.name.startswith("past")]
    presents = [name.replace("past_key_values", "present") for name in pasts]
    binding = session.io_binding()

    def feed(begin: int, end: int) -> Array:
        binding.bind_cpu_input("input_ids", tokens[None, begin:end])
        binding.bind_cpu_input("attention_mask", np.ones((1, end), np.int64))
        session.run_with_iobinding(binding)
        return np.asarray(binding.get_outputs()[0].numpy())

    binding.bind_output("logits")
    for past, present in zip(pasts, presents, strict=True):
        binding.bind_cpu_input(past, room)
        binding.bind_output(present, "webgpu")
    feed(0, len(tokens) - 1)
    for past, present, cache in zip(pasts, presents, binding.get_outputs()[1:], strict=True):
        binding.bind_ortvalue_input(past, cache)
        binding.bind_ortvalue_output(present, cache)
    return lambda: feed(len(tokens) - 1, len(tokens))


def load_pytorch(folder: Path, tokens: Array, _weights: str) -> Run:
    """It has 16-bit weights in either case. Transformers' own caches cannot be captured again
    and again at one length, so its layers are called from here."""
    import torch
    import transformers
    from transformers.models.llama.modeling_llama import apply_rotary_pos_emb

    def prepare(device: str) -> Any:
        whole: Any = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float16)
        model, config, length = whole.to(device).model, whole.config, len(tokens)
        shape = (len(model.layers), 2, 1, config.num_key_value_heads, length, config.head_dim)
        caches = torch.zeros(shape, dtype=torch.float16, device=device)

        def feed(ids: Any, begin: int) -> Any:
            end = begin + ids.shape[1]
            x = model.embed_tokens(ids)
            angles = model.rotary_emb(x, torch.arange(begin, end, device=device)[None])
            for layer, (keys, values) in zip(model.layers, caches, strict=True):
                heads, normal = layer.self_attn, layer.input_layernorm(x)
                q, k, v = (
                    project(normal).unflatten(2, (-1, config.head_dim)).transpose(1, 2)
                    for project in (heads.q_proj, heads.k_proj, heads.v_proj)
                )
                q, keys[:, :, begin:end] = apply_rotary_pos_emb(q, k, *angles)
                values[:, :, begin:end] = v
                mixed = torch.nn.functional.scaled_dot_product_attention(
                    q, keys[:, :, :end], values[:, :, :end], is_causal=begin == 0, enable_gqa=True
                )
                x = x + heads.o_proj(mixed.transpose(1, 2).flatten(2))
                x = x + layer.mlp(layer.post_attention_layernorm(x))
            return whole.lm_head(model.norm(x[:, -1]))

        feed(torch.from_numpy(tokens[None, :-1]).to(device), 0)
        return lambda ids: feed(ids, length - 1)

    return captured(prepare, tokens[None, -1:], torch.float16)


LOADERS = {"nnrt": load_nnrt, "webgpu": load_webgpu, "pytorch": load_pytorch}
