"""Language models, and the sequences of tokens that they read."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import SupportsIndex, Unpack

import numpy as np
from numpy.typing import NDArray

from nnrt import _native
from nnrt._devices import Device
from nnrt._errors import InvalidError
from nnrt._reply import Reply, Sampling
from nnrt._session import StrPath

Tokens = Iterable[SupportsIndex]
Messages = Iterable[Mapping[str, str]]


def _encode(text: object) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, found {type(text).__name__}")
    return text.encode(errors="surrogatepass")


def _listed(tokens: Tokens) -> list[int]:
    if isinstance(tokens, str | bytes):
        raise TypeError(f"expected tokens, found {type(tokens).__name__}; see tokenize()")
    listed = [operator.index(token) for token in tokens]
    if any(abs(token) >> 31 for token in listed):
        raise InvalidError("a token is far outside the vocabulary")
    return listed


class LanguageModel:
    """A GGUF file, a Hugging Face folder, or an ONNX export. Many threads may use it at once.

    device, threads, fallback: As for Session.
    quantize: "q8_0" or "q4_0", for weights that are floats. By default they stay exact.
    cache_type: "float16" or "float32". The default is the first for quantised weights.
    context: The most tokens in a sequence. The default is the model's own limit.
    chat_format: "chatml" or "llama3". The default follows the model's template.
    cache_dir: Keeps packed weights for the next start. The default is ~/.cache/nnrt; "" is none.
    progress: Is called now and then with the share that is loaded.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        device: str | Device | None = None,
        threads: int | None = None,
        fallback: str | None = None,
        quantize: str | None = None,
        cache_type: str | None = None,
        context: int | None = None,
        chat_format: str | None = None,
        cache_dir: StrPath | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> None:
        Path(os.fsdecode(path)).stat()
        self._native = _native.LanguageModel(
            os.fsencode(path),
            (device.name if isinstance(device, Device) else device) or "",
            fallback or "",
            threads or 0,
            quantize or "",
            cache_type or "",
            context or 0,
            chat_format or "",
            None if cache_dir is None else os.fsencode(cache_dir),
            progress,
        )
        if progress is not None:
            progress(1.0)
        # The sequence of the last reply that ended, for the next to go on from.
        self._idle: dict[None, _native.TokenSequence] = {}

    @property
    def context(self) -> int:
        return self._native.context

    @property
    def vocabulary_size(self) -> int:
        return self._native.vocabulary_size

    def tokenize(self, text: str, *, special: bool = False, start: bool = True) -> list[int]:
        """`special` reads the names of control tokens, and so is not for users' text.

        `start` adds any token that the model wants at the start of a text.
        """
        return self._native.tokenize(_encode(text), special, start)

    def tokenize_chat(self, messages: Messages) -> list[int]:
        """The prompt that asks for the assistant's next message."""
        pairs = []
        for message in messages:
            if not isinstance(message, Mapping) or message.keys() != {"role", "content"}:
                raise InvalidError(f"expected a message of a role and a content, found {message!r}")
            pairs.append((_encode(message["role"]), _encode(message["content"])))
        return self._native.tokenize_chat(pairs)

    def detokenize(self, tokens: Tokens) -> str:
        return self._native.detokenize(_listed(tokens))

    def sequence(self) -> "Sequence":
        """An empty one. All share the model's weights."""
        return Sequence(self)

    def generate(self, prompt: str | Tokens, **sampling: Unpack[Sampling]) -> Reply:
        """What the prompt shares with the last reply's is not read again."""
        tokens = self._prompt(prompt)
        sequence = self._idle.pop(None, None) or _native.TokenSequence(self._native)
        return Reply(sequence, tokens, sampling, partial(self._idle.__setitem__, None, sequence))

    def chat(self, messages: Messages, **sampling: Unpack[Sampling]) -> Reply:
        return self.generate(self.tokenize_chat(messages), **sampling)

    def _prompt(self, prompt: str | Tokens) -> list[int]:
        return self.tokenize(prompt) if isinstance(prompt, str) else _listed(prompt)


class Sequence:
    """The tokens that a model has read, with their cache. One thread uses it at a time."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._native = _native.TokenSequence(model._native)

    @property
    def tokens(self) -> list[int]:
        return self._native.tokens()

    def __len__(self) -> int:
        return len(self.tokens)

    def feed(self, tokens: Tokens) -> NDArray[np.float32]:
        """Appends the tokens, and gives the logits after the last."""
        return self._native.feed(_listed(tokens))

    def rewind(self, length: int) -> None:
        """Keeps the first tokens."""
        self._native.rewind(length)

    def save(self, path: StrPath) -> None:
        self._native.save(os.fsencode(path))

    def restore(self, path: StrPath) -> None:
        """From a file that was saved with the same weights."""
        self._native.restore(os.fsencode(path))

    def generate(self, prompt: str | Tokens, **sampling: Unpack[Sampling]) -> Reply:
        """The prompt is the whole text. The sequence keeps what it shares with that."""
        return Reply(self._native, self._model._prompt(prompt), sampling)

    def chat(self, messages: Messages, **sampling: Unpack[Sampling]) -> Reply:
        return self.generate(self._model.tokenize_chat(messages), **sampling)
