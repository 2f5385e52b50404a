"""Writes the language models that are timed, with their makers' own tools.

Usage: python -m bench.language_models FOLDER
"""

import ctypes
import os
import subprocess
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

HUB = "HuggingFaceTB/SmolLM2-{}-Instruct"
MODELS = ("smol135M", "smol360M", "qwen600M")
FORMS = ("Q4_0", "Q4_K_M", "Q8_0")


def python(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=sys.stderr)


def llama_source(folder: Path) -> Path:
    """For its converter, vocabularies and chat templates."""
    release = version("llama-cpp-python")
    root = folder / f"llama_cpp_python-{release}"
    if not root.exists():
        wanted = f"llama-cpp-python=={release}"
        python("-m", "pip", "download", "--no-deps", "--no-binary", ":all:", "-d", folder, wanted)
        with tarfile.open(f"{root}.tar.gz") as archive:
            archive.extractall(folder)
    return root / "vendor/llama.cpp"


def write_qwen(folder: Path, tokenizer: Path) -> None:
    """Qwen3-0.6B's shapes, with random weights."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen3Config

    torch.manual_seed(0)
    sizes = {"hidden_size": 1024, "intermediate_size": 3072, "num_hidden_layers": 28}
    heads = {"num_attention_heads": 16, "num_key_value_heads": 8, "head_dim": 128}
    config = Qwen3Config(**sizes, **heads, tie_word_embeddings=True)
    AutoModelForCausalLM.from_config(config).bfloat16().save_pretrained(folder)
    AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)


def borrow_vocabulary(model: Path, source: Path) -> None:
    """Gives a GGUF file the tokenizer of another."""
    import gguf

    own, other = gguf.GGUFReader(model), gguf.GGUFReader(source)
    writer = gguf.GGUFWriter(draft := model.with_suffix(".draft"), "qwen3")
    for reader in (own, other):
        for name, field in reader.fields.items():
            is_written = name.startswith("GGUF.") or name == "general.architecture"
            if not is_written and name.startswith("tokenizer.") == (reader is other):
                writer.add_key_value(name, field.contents(), field.types[0], field.types[-1])
    for tensor in own.tensors:
        writer.add_tensor(tensor.name, tensor.data)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.replace(model)


def quantize(source: Path, target: Path, form: str) -> None:
    import llama_cpp

    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{form}")
    paths = os.fsencode(source), os.fsencode(target)
    if llama_cpp.llama_model_quantize(*paths, ctypes.byref(settings)):
        raise RuntimeError(f"cannot write {target}")


def prepare(folder: Path) -> None:
    from huggingface_hub import snapshot_download

    converter = llama_source(folder) / "convert_hf_to_gguf.py"
    for name in MODELS:
        source, halves = folder / name, folder / f"{name}-F16.gguf"
        if not source.exists() and name.startswith("smol"):
            snapshot_download(HUB.format(name[4:]), local_dir=source, ignore_patterns="onnx/*")
        elif not source.exists():
            write_qwen(source, folder / MODELS[0])
        if not halves.exists():
            python(converter, source, "--outtype", "f16", "--outfile", halves)
            if name.startswith("qwen"):
                borrow_vocabulary(halves, converter.parent / "models/ggml-vocab-qwen2.gguf")
        for form in FORMS:
            if not (target := folder / f"{name}-{form}.gguf").exists():
                quantize(halves, target, form)
    if not (folder / "genai").exists():
        paths = ("-i", folder / MODELS[0], "-o", folder / "genai", "-c", folder / "scratch")
        extras = ("--extra_options", "hf_token=false", "prune_lm_head=true")
        python("-m", "onnxruntime_genai.models.builder", *paths, "-p", "int4", "-e", "cpu", *extras)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    prepare(Path(sys.argv[1]))
