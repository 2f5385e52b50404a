"""nnrt/language.h through ctypes, for the builds that have no Python module."""

import ctypes
import os
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_void_p

import numpy as np
import ohnn


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        *((name, c_char_p) for name in ("device", "fallback")),
        *((name, c_int32) for name in ("threads", "context")),
        *((name, c_char_p) for name in ("quantize", "cache_type", "chat_format", "cache_dir")),
        *((name, c_void_p) for name in ("progress", "user_data")),
    )


class Refusal(Exception):
    pass


def call(name, result, *arguments):
    function = ohnn.library()[name]
    function.restype = result
    answer = function(*arguments)
    if (result is c_int32 and answer != 0) or (result not in (c_int32, None) and not answer):
        raise Refusal(call("NNRT_GetLastError", c_char_p).decode(errors="replace"))
    return answer


class Sequence:
    def __init__(self, path, **options):
        options = {"cache_dir": "", "threads": 1} | options
        fields = {name: x.encode() if isinstance(x, str) else x for name, x in options.items()}
        given = byref(Options(ctypes.sizeof(Options), **fields))
        self.model = c_void_p(call("NNRT_OpenLanguageModel", c_void_p, os.fsencode(path), given))
        self.handle = c_void_p(call("NNRT_CreateSequence", c_void_p, self.model))
        self.size = call("NNRT_GetVocabularySize", c_size_t, self.model)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        call("NNRT_CloseLanguageModel", None, byref(self.model))
        call("NNRT_DestroySequence", None, byref(self.handle))

    def tokenize(self, text, special=False):
        data, count = text.encode(), c_size_t()
        given = self.model, data, c_size_t(len(data)), special
        call("NNRT_Tokenize", c_int32, *given, None, c_size_t(0), byref(count))
        tokens = (c_int32 * count.value)()
        call("NNRT_Tokenize", c_int32, *given, tokens, count, byref(count))
        return list(tokens)

    def feed(self, tokens):
        listed, floats = (c_int32 * len(tokens))(*tokens), POINTER(ctypes.c_float)
        logits = call("NNRT_Feed", floats, self.handle, listed, c_size_t(len(tokens)))
        return np.ctypeslib.as_array(logits, (self.size,)).copy()

    def rewind(self, length):
        call("NNRT_RewindSequence", c_int32, self.handle, c_size_t(length))

    def logits_at(self, tokens, ends):
        """Feeds the tokens in parts that have those ends."""
        self.rewind(0)
        return np.stack([self.feed(part) for part in np.split(tokens[: ends[-1]], ends[:-1])])
