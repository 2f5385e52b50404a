"""Times language models beside llama.cpp and onnxruntime-genai, and compares their errors.

Usage, with the built package on PYTHONPATH, on a folder that language_models.py has filled:
    python -m bench.language FOLDER [--only TEXT] [--threads N...] [--sections NAME...]
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nnrt
from bench.engines.language_engines import Engine, GenAi, LlamaCpp, open_nnrt, open_peers
from bench.language_models import FORMS, MODELS
from bench.probe import settle

PROMPTS, CONTEXTS = (128, 512), (32, 512, 2048)
NEW_TOKENS, ROUNDS = 6, 3
MIB = 1 << 20
TOKENS = np.random.default_rng(0).integers(100, 40000, 2100).tolist()


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speeds(engines: list[Engine], context: int, feeds: list[list[int]], rounds: int) -> list[float]:
    """Tokens a second in each one's best round. They take turns, and so find no cache warm."""
    times: list[list[float]] = [[] for _ in engines]
    for _ in range(rounds):
        for engine, own in zip(engines, times, strict=True):
            engine.rewind(context)
            settle()
            own.append(statistics.median(seconds(partial(engine.feed, part)) for part in feeds))
    return [len(feeds[0]) / min(own) for own in times]


def time_file(path: Path, threads: int) -> list[tuple[float, float]]:
    """Ours and the best peer's: for each prompt, and then for each context."""
    engines = [open_nnrt(path, threads), *open_peers(path, threads)]
    for engine in engines:
        engine.feed(TOKENS[:8])
    prompts = [speeds(engines, 0, [TOKENS[:count]], 2) for count in PROMPTS]
    steps, length = {}, PROMPTS[-1]
    for context in sorted(CONTEXTS, key=lambda context: (context < length, context)):
        for engine in engines if context > length else ():
            engine.rewind(length)
            engine.feed(TOKENS[length:context])
        feeds = [[token] for token in TOKENS[:NEW_TOKENS]]
        steps[context], length = speeds(engines, context, feeds, ROUNDS), context
    return [(ours, max(peers)) for ours, *peers in prompts + [steps[n] for n in CONTEXTS]]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row("---", *["---:"] * (len(cells) - 1))


def show_speed(paths: list[Path], thread_counts: list[int]) -> None:
    names = [f"Prompt of {n}" for n in PROMPTS] + [f"After {n:,}" for n in CONTEXTS]
    header("Tokens a second (over the peer)", "Threads", *names)
    prompts: list[float] = []
    steps: list[float] = []
    for path in paths:
        for threads in thread_counts:
            pairs = time_file(path, threads)
            row(path.stem, threads, *(f"{ours:.0f} ({ours / peer:.2f}x)" for ours, peer in pairs))
            for index, (ours, peer) in enumerate(pairs if path.is_file() else ()):
                (prompts if index < len(PROMPTS) else steps).append(ours / peer)
    for name, ratios in (("Prompts", prompts), ("New tokens", steps)):
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"{name} over llama.cpp: {mean:.2f}x, and at least {min(ratios):.2f}x")


def log_softmax(logits: NDArray[Any]) -> NDArray[Any]:
    shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))


def show_errors(paths: list[Path], _thread_counts: list[int]) -> None:
    """On the first 256 tokens of the project's licence."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    header("Mean KL divergence from float32", "nnrt", "Peer")
    text = " ".join((Path(__file__).parents[1] / "LICENSE").read_text().split())
    for path in (path for path in paths if not path.name.startswith("qwen")):
        source = path.parent / (MODELS[0] if path.is_dir() else path.name.partition("-")[0])
        tokens = AutoTokenizer.from_pretrained(source)(text).input_ids[:256]
        exact = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
        truth = log_softmax(exact(torch.tensor([tokens])).logits[0].detach().numpy())
        errors = []
        for engine in (open_nnrt(path, 2), open_peers(path, 2)[0]):
            found = log_softmax(np.stack([engine.feed([token]) for token in tokens]))
            errors.append(f"{(np.exp(truth) * (truth - found)).sum(-1).mean():.4f}")
        row(path.stem, *errors)


def show_start(paths: list[Path], _thread_counts: list[int]) -> None:
    """Our peak is the command's, with 512 tokens in the cache."""
    header(
        "Second start", "First token, ms", "The peer's", "File, MiB", "Peak: first start", "Second"
    )
    command = Path(nnrt.__file__).parent / "bin/nnrt"
    for path in paths:

        def peak(*options: str | Path, path: Path = path) -> int:
            words = [command, "bench", path, "--prompt-tokens", "512", "--context", "512", *options]
            report = subprocess.check_output([*words, "--runs", "1", "--json"])
            return round(float(json.loads(report)["peak_memory_bytes"]) / MIB)

        def start(open_engine: Callable[[Path, int], Engine], path: Path = path) -> str:
            times = [seconds(lambda: open_engine(path, 2).feed(TOKENS[:8])) for _ in range(3)]
            return f"{1000 * min(times):.0f}"

        peer = partial(LlamaCpp, is_flash=True) if path.is_file() else GenAi
        starts = start(open_nnrt), start(peer)
        size = (path if path.is_file() else path / "model.onnx.data").stat().st_size
        peaks = peak("--no-cache"), peak("--cache-dir", path.parent / "cache")
        row(path.stem, *starts, round(size / MIB), *peaks)


SECTIONS = {"speed": show_speed, "errors": show_errors, "start": show_start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="files whose name has this text")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    options = parser.parse_args()
    names = [f"{model}-{form}.gguf" for model in MODELS for form in FORMS] + ["genai"]
    paths = [options.folder / name for name in names if options.only in name]
    for section in options.sections:
        SECTIONS[section](paths, options.threads)


if __name__ == "__main__":
    main()
