"""ONNX Runtime's exceptions. Each is one of nnrt's too."""

from collections.abc import Iterator
from contextlib import contextmanager

from nnrt._errors import Error, InvalidError, UnsupportedError

__all__ = [
    "EPFail",
    "EngineError",
    "Fail",
    "InvalidArgument",
    "InvalidGraph",
    "InvalidProtobuf",
    "ModelLoaded",
    "NoModel",
    "NoSuchFile",
    "NotFound",
    "NotImplemented",
    "RuntimeException",
]


class Fail(Error): ...


class EngineError(Error): ...


class EPFail(Error): ...


class RuntimeException(Error): ...


class ModelLoaded(Error): ...


class NoModel(Error): ...


class NotFound(Error): ...


class NoSuchFile(Error): ...


class InvalidArgument(InvalidError): ...


class InvalidGraph(InvalidError): ...


class InvalidProtobuf(InvalidError): ...


class NotImplemented(UnsupportedError): ...


def in_its_terms(error: Error, invalid: type[Error] = InvalidArgument) -> Error:
    if isinstance(error, UnsupportedError):
        return NotImplemented(str(error))
    return (invalid if isinstance(error, InvalidError) else Fail)(str(error))


@contextmanager
def loading() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise NoSuchFile(f"{error.filename}: the file doesn't exist") from None
    except Error as error:
        # The importer names an operator in every fault that it finds in a graph.
        invalid = InvalidGraph if "(node " in str(error) else InvalidProtobuf
        raise in_its_terms(error, invalid) from None
