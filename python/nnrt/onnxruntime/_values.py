"""OrtValue and IOBinding, for memory on the CPU."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from nnrt._labels import type_name
from nnrt._values import Array, resolved
from nnrt.onnxruntime import _errors

# By TensorProto.DataType.
_DTYPES = {
    code: np.dtype(letters)
    for code, letters in enumerate(
        ["-", "f4", "u1", "i1", "u2", "i2", "i4", "i8", "-", "?", "f2", "f8", "u4", "u8"]
    )
    if letters != "-"
}


def _dtype(element_type: DTypeLike | int) -> np.dtype[Any]:
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    if element_type not in _DTYPES:
        raise _errors.NotImplemented(f"nnrt does not support ONNX's data type {element_type}")
    return _DTYPES[element_type]


def _require_cpu(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise _errors.NotImplemented(f"nnrt has values only on the CPU, not on {device_type!r}")


def _at(address: int, element_type: DTypeLike | int, shape: Sequence[int]) -> Array:
    dtype = _dtype(element_type)
    size = math.prod(shape) * dtype.itemsize
    if size == 0:
        return np.empty(shape, dtype)
    if not address:
        raise _errors.InvalidArgument("the buffer's address is null")
    return np.ndarray(shape, dtype, memoryview((ctypes.c_char * size).from_address(address)))


def _copy(source: Array, target: Array, label: str) -> None:
    if (source.dtype, source.shape) != (target.dtype, target.shape):
        raise _errors.InvalidArgument(
            f"{label} is {target.dtype} {target.shape}, and not {source.dtype} {source.shape}"
        )
    target[...] = source


class OrtValue:
    """A tensor. It shares the memory of a dense array that it is made from."""

    def __init__(self, array: Array) -> None:
        self._array = np.require(array, requirements=("C", "A"))

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Array, device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> Self:
        _require_cpu(device_type)
        return cls(numpy_obj)

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(cls, data: Array, onnx_element_type: int) -> Self:
        return cls(data.view(_dtype(onnx_element_type)))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> Self:
        _require_cpu(device_type)
        return cls(np.zeros(shape, _dtype(element_type)))

    @classmethod
    def from_dlpack(cls, data: Any) -> Self:
        return cls(np.from_dlpack(resolved(data)))

    def numpy(self) -> Array:
        return self._array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return self._array.astype(dtype or self._array.dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def update_inplace(self, data: "Array | OrtValue") -> None:
        _copy(np.asarray(data), self._array, "the value")

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return type_name(self._array.dtype)

    def element_type(self) -> int:
        return next(code for code, dtype in _DTYPES.items() if dtype == self._array.dtype)

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self._array.nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return True

    def is_tensor(self) -> bool:
        return True

    def is_sparse_tensor(self) -> bool:
        return False

    def is_tensor_sequence(self) -> bool:
        return False


class IOBinding:
    """Inputs are read where they lie when the run starts, and bound outputs get a copy."""

    def __init__(self, session: object = None) -> None:
        self._inputs: dict[str, Array] = {}
        # None leaves the memory to the run.
        self._targets: dict[str, Array | None] = {}
        self._results: list[Array] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue.numpy()

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _require_cpu(device_type)
        self._inputs[name] = _at(buffer_ptr, element_type, shape)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._targets[name] = ortvalue.numpy()

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        _require_cpu(device_type)
        if buffer_ptr is None:
            self._targets[name] = None
        elif element_type is None or shape is None:
            raise _errors.InvalidArgument("a buffer needs its `element_type` and `shape`")
        else:
            self._targets[name] = _at(buffer_ptr, element_type, shape)

    def get_outputs(self) -> list[OrtValue]:
        return [OrtValue(array) for array in self._results]

    def copy_outputs_to_cpu(self) -> list[Array]:
        return [array.copy() for array in self._results]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._targets.clear()
        self._results = []

    def synchronize_inputs(self) -> None: ...

    def synchronize_outputs(self) -> None: ...

    def _deliver(self, results: list[Array]) -> None:
        for index, (name, target) in enumerate(self._targets.items()):
            if target is not None:
                _copy(results[index], target, f"the buffer of output {name!r}")
                results[index] = target
        self._results = results
