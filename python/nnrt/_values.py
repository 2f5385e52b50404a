"""Python's values and names, in the forms that the native module takes."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nnrt import _native
from nnrt._errors import InvalidError, UnsupportedError

Array = NDArray[Any]

# By OH_NN_DataType, whose 0 is no type.
DTYPES: dict[int, np.dtype[Any]] = {
    code: np.dtype(name.lower()) for code, name in enumerate(_native.type_names()) if code
}
_CODES = {dtype: code for code, dtype in DTYPES.items()}


def type_code(dtype: DTypeLike) -> int:
    native = np.dtype(dtype).newbyteorder("=")
    if native not in _CODES:
        raise UnsupportedError(f"data type {native} is not supported")
    return _CODES[native]


def encode(name: str) -> bytes:
    """A file's names need not be UTF-8, and must survive the trip."""
    return name.encode(errors="surrogateescape")


def decode(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def is_literal(value: object) -> bool:
    """Whether `value` is numbers that take their type from where they are used."""
    return isinstance(value, int | float | list | tuple | range | np.generic)


def resolved(value: Any) -> Any:
    """PyTorch's negative view keeps its sign apart from its memory, and DLPack drops that."""
    return value.resolve_neg() if hasattr(value, "resolve_neg") else value


def as_numbers(value: object, label: str) -> Array:
    try:
        array = np.asarray(resolved(value))
    except ValueError as error:
        raise InvalidError(f"{label}: {error}") from None
    if array.dtype.kind not in "biuf":
        found = array.dtype if isinstance(value, np.ndarray) else f"{value!r:.60}"
        raise InvalidError(f"{label}: expected numbers, found {found}")
    return array


def dense(value: object, dtype: np.dtype[Any], label: str) -> Array:
    """`value` as a C-ordered, aligned array of `dtype`; it is copied only if it is not one.

    An array must have the type already. A literal is converted, unless that changes an integer.
    """
    array = as_numbers(value, label)
    if not is_literal(value) and array.dtype.newbyteorder("=") != dtype:
        raise InvalidError(
            f"{label}: expected {dtype}, found {array.dtype}; convert it with .astype(np.{dtype})"
        )
    if dtype.kind == "f" or array.dtype == dtype:
        return np.require(array, dtype, ("C", "A"))
    # NumPy makes floats of a list such as [2**63 + 1, 1], so look at its own numbers.
    if array.dtype.kind == "f":
        array = np.array(value, object)
        misfits = [number for number in array.flat if not _holds(dtype, number)]
    else:
        misfits = array[array.astype(dtype) != array].tolist()
    if misfits:
        raise InvalidError(f"{label}: {misfits[0]} is not a value of {dtype}")
    return array.astype(dtype, order="C")


def _holds(dtype: np.dtype[Any], number: float) -> bool:
    """For bool or an integer type."""
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return float(number).is_integer() and low <= int(number) <= high
