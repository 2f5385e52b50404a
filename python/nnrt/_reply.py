"""The text that a language model writes, piece by piece."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypedDict

from nnrt import _native
from nnrt._errors import InvalidError


class Sampling(TypedDict, total=False):
    """How tokens are chosen. docs/language-models.md has the defaults."""

    max_tokens: int | None
    temperature: float
    top_k: int
    top_p: float
    min_p: float
    repetition_penalty: float
    seed: int | None
    stop: str | Iterable[str] | None
    logprobs: int | None
    drafts: bool


class Piece(str):
    """What one token adds: whole characters, and so at times nothing yet.

    With `logprobs`, it has the token's log-probability and those of the likeliest tokens.
    """

    token: int
    logprob: float | None
    likeliest: dict[int, float]


class ReplyFacts(NamedTuple):
    """`ending` is "end", "stop", "length" or "context", and empty until then."""

    ending: str
    prompt_tokens: int
    reused_tokens: int
    tokens: int
    prompt_seconds: float
    seconds: float


def _settings(sampling: Sampling) -> _native.Sampling:
    settings = _native.Sampling()
    for name, value in sampling.items():
        if name not in Sampling.__annotations__:
            raise TypeError(f"expected one of {list(Sampling.__annotations__)}, found {name!r}")
        if name == "stop":
            stop = sampling["stop"]
            value = [stop] if isinstance(stop, str) else list(stop or ())
        try:
            if value is not None:
                setattr(settings, name, value)
        except TypeError:
            raise InvalidError(f"{name} cannot be {value!r}") from None
    return settings


class Reply(Iterator[Piece]):
    """An iterator that computes each piece when it is asked for."""

    def __init__(
        self,
        sequence: _native.TokenSequence,
        prompt: list[int],
        sampling: Sampling,
        on_end: Callable[[], None] | None = None,
    ) -> None:
        self._on_end = on_end
        self._last_facts: ReplyFacts | None = None
        self._native = _native.Reply(sequence, prompt, _settings(sampling))

    @property
    def facts(self) -> ReplyFacts:
        return self._last_facts or ReplyFacts(*self._native.facts())

    def __next__(self) -> Piece:
        found = None if self._last_facts else self._native.next()
        if found is None:
            self._last_facts = self.facts
            self._end()
            raise StopIteration
        text, token, logprobs = found
        piece = Piece(text)
        piece.token = token
        piece.logprob = logprobs[0][1] if logprobs else None
        piece.likeliest = dict(logprobs[1:])
        return piece

    def _end(self) -> None:
        on_end, self._on_end = self._on_end, None
        if on_end is not None:
            on_end()

    __del__ = _end
