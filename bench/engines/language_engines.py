"""Language models in nnrt and its peers, behind one interface."""

import ctypes
import os
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

CONTEXT = 2304


class Engine(Protocol):
    def feed(self, tokens: list[int]) -> NDArray[Any]:
        """The last token's logits."""

    def rewind(self, length: int) -> None: ...


def open_nnrt(path: Path, threads: int) -> Engine:
    import nnrt

    return nnrt.LanguageModel(path, threads=threads, cache_dir=path.parent / "cache").sequence()


class LlamaCpp:
    def __init__(self, path: Path, threads: int, is_flash: bool) -> None:
        import llama_cpp
        from llama_cpp._logger import set_verbose

        set_verbose(False)
        self.api = api = llama_cpp
        api.llama_backend_init()
        self.model = api.llama_model_load_from_file(
            os.fsencode(path), api.llama_model_default_params()
        )
        settings = api.llama_context_default_params()
        settings.n_ctx, settings.flash_attn_type = CONTEXT, int(is_flash)
        settings.n_threads = settings.n_threads_batch = threads
        self.context = api.llama_init_from_model(self.model, settings)
        self.size = api.llama_vocab_n_tokens(api.llama_model_get_vocab(self.model))

    def feed(self, tokens: list[int]) -> NDArray[Any]:
        listed = (ctypes.c_int32 * len(tokens))(*tokens)
        if self.api.llama_decode(self.context, self.api.llama_batch_get_one(listed, len(tokens))):
            raise RuntimeError("llama_decode failed")
        logits = self.api.llama_get_logits_ith(self.context, -1)
        return np.ctypeslib.as_array(logits, (self.size,)).copy()

    def rewind(self, length: int) -> None:
        self.api.llama_memory_seq_rm(self.api.llama_get_memory(self.context), 0, length, -1)

    def __del__(self) -> None:
        self.api.llama_free(self.context)
        self.api.llama_model_free(self.model)


class GenAi:
    def __init__(self, path: Path, threads: int) -> None:
        import onnxruntime_genai as genai

        config = genai.Config(str(path))
        options = f'{{"intra_op_num_threads": {threads}}}'
        config.overlay(f'{{"model": {{"decoder": {{"session_options": {options}}}}}}}')
        self.model = genai.Model(config)
        settings = genai.GeneratorParams(self.model)
        settings.set_search_options(max_length=CONTEXT)
        self.generator = genai.Generator(self.model, settings)

    def feed(self, tokens: list[int]) -> NDArray[Any]:
        self.generator.append_tokens(np.array(tokens, np.int32))
        return np.ravel(self.generator.get_logits())

    def rewind(self, length: int) -> None:
        if length < self.generator.token_count():
            self.generator.rewind_to(length)


def open_peers(path: Path, threads: int) -> list[Engine]:
    if path.is_dir():
        return [GenAi(path, threads)]
    return [LlamaCpp(path, threads, is_flash) for is_flash in (False, True)]
