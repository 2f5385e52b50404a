"""ONNX's protobuf messages, whose fields go by their numbers in onnx.proto."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nnrt import _native
from nnrt._values import decode, encode


@dataclass(frozen=True)
class Message:
    """Part of a file, of which only what is asked for is read."""

    file: _native.File
    begin: int
    end: int

    @classmethod
    def of(cls, model: Path | bytes) -> Self:
        if isinstance(model, Path):
            file = _native.File.open(os.fsencode(model))
        else:
            file = _native.File.borrow(model)
        return cls(file, 0, file.size)

    def each(self, number: int) -> Iterator["Message"]:
        _, ranges = self.file.find_field(self.begin, self.end, number)
        return (Message(self.file, begin, end) for begin, end in ranges)

    def __getitem__(self, number: int) -> "Message":
        return [Message(self.file, 0, 0), *self.each(number)][-1]

    def __bytes__(self) -> bytes:
        return self.file.read(self.begin, self.end)

    def text(self, number: int) -> str:
        return decode(bytes(self[number]))

    def extent(self) -> int | None:
        """Of a dimension in a shape, unless that is free."""
        extent = self.integer(1)
        return extent if extent is not None and extent >= 0 else None

    def integer(self, number: int) -> int | None:
        integers, _ = self.file.find_field(self.begin, self.end, number)
        return integers[-1] if integers else None


def field(number: int, value: int | str | bytes) -> bytes:
    """One field of a message to be written."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = encode(value) if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
