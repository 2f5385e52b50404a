"""A small client of the public C API, for NumPy arrays.

model = Model()
x = model.tensor(np.float32, [-1, 4])
y = model.tensor(np.float32, [-1, 4])
model.add("SOFTMAX", [x], [y], axis=1)
with Session(model.finish([x], [y]), device="cpu") as session:
    (result,) = session.run(np.ones((2, 4), np.float32))
"""

import ctypes
import functools
import math
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_double, c_int32, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
LIBRARY_DIR = Path(os.environ.get("NNRT_LIBRARY_DIR", ROOT / "build/release/lib"))
_TYPE_HEADER = ROOT / "interfaces/kits/c/neural_network_runtime/neural_network_runtime_type.h"

# The header's enumerators without their prefix: ENUMS["OPS_ADD"], ENUMS["FAILED"].
ENUMS = {
    name: int(value)
    for name, value in re.findall(r"^\s*OH_NN_(\w+) =\s+(\d+)", _TYPE_HEADER.read_text(), re.M)
}
DTYPES = {
    ENUMS[name]: np.dtype(name.lower())
    for name in ENUMS
    if re.fullmatch(r"BOOL|(U?INT|FLOAT)\d+", name)
}


class Error(RuntimeError):
    """A call failed. `code` is its return code, or None where it returned NULL."""

    def __init__(self, function: str, code: int | None) -> None:
        get_text = library()["NNRT_GetLastError"]
        get_text.restype = c_char_p
        self.function = function
        self.code = code
        self.text: str = get_text().decode(errors="replace")
        super().__init__(f"{function} returned {'NULL' if code is None else code}: {self.text}")


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(LIBRARY_DIR / "libneural_network_runtime.so"))


def call(function: str, *arguments: Any) -> None:
    """Calls a function that gives a return code."""
    if code := library()[function](*arguments):
        raise Error(function, code)


def handle(function: str, *arguments: Any) -> c_void_p:
    """Calls a function that gives a pointer."""
    entry = library()[function]
    entry.restype = c_void_p
    if not (address := entry(*arguments)):
        raise Error(function, None)
    return c_void_p(address)


def devices() -> dict[str, int]:
    """The listed devices' ids, by short name."""
    ids, count = POINTER(c_size_t)(), c_uint32()
    call("OH_NNDevice_GetAllDevicesID", byref(ids), byref(count))
    found = {}
    for device in ids[: count.value]:
        name = c_char_p()
        call("OH_NNDevice_GetName", c_size_t(device), byref(name))
        found[(name.value or b"").decode().partition("_")[0]] = device
    return found


def _own(stack: ExitStack, kind: str, pointer: c_void_p) -> c_void_p:
    stack.callback(library()[f"OH_NN{kind}_Destroy"], byref(pointer))
    return pointer


def _counted(element: Any, values: Iterable[Any]) -> tuple[Any, c_size_t]:
    items = list(values)
    return (element * len(items))(*items), c_size_t(len(items))


class _IndexList(ctypes.Structure):
    _fields_ = (("data", POINTER(c_uint32)), ("size", c_uint32))


def _index_lists(*lists: Sequence[int]) -> list[Any]:
    return [
        byref(_IndexList(_counted(c_uint32, items)[0] if items else None, len(items)))
        for items in lists
    ]


@dataclass(frozen=True)
class Quantization:
    """One entry for the whole tensor, or one per channel."""

    scales: Sequence[float]
    zero_points: Sequence[int]


@dataclass(frozen=True)
class TensorInfo:
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return math.prod(max(extent, 0) for extent in self.shape) * self.dtype.itemsize


def _describe(desc: c_void_p) -> TensorInfo:
    name, dtype, dims, rank = c_char_p(), c_int32(), POINTER(c_int32)(), c_size_t()
    call("OH_NNTensorDesc_GetName", desc, byref(name))
    call("OH_NNTensorDesc_GetDataType", desc, byref(dtype))
    call("OH_NNTensorDesc_GetShape", desc, byref(dims), byref(rank))
    return TensorInfo((name.value or b"").decode(), DTYPES[dtype.value], tuple(dims[: rank.value]))


def _set_type_and_shape(desc: c_void_p, dtype: DTypeLike, shape: Sequence[int]) -> None:
    call("OH_NNTensorDesc_SetDataType", desc, ENUMS[np.dtype(dtype).name.upper()])
    if len(shape) > 0:
        call("OH_NNTensorDesc_SetShape", desc, *_counted(c_int32, shape))


class _Owner:
    """Destroys its handles on `close`, or at the end of a `with` block."""

    def __init__(self) -> None:
        self._stack = ExitStack()

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


class Model(_Owner):
    """A model that is built call by call. Tensors are known by their indices."""

    def __init__(self) -> None:
        super().__init__()
        self.handle = _own(self._stack, "Model", handle("OH_NNModel_Construct"))
        self._tensor_count = 0

    def tensor(
        self,
        dtype: DTypeLike,
        shape: Sequence[int],
        quantization: Quantization | None = None,
        layout: str = "NONE",
    ) -> int:
        index = self._tensor_count
        with ExitStack() as stack:
            desc = _own(stack, "TensorDesc", handle("OH_NNTensorDesc_Create"))
            _set_type_and_shape(desc, dtype, shape)
            call("OH_NNTensorDesc_SetFormat", desc, ENUMS[f"FORMAT_{layout}"])
            call("OH_NNModel_AddTensorToModel", self.handle, desc)
            self._tensor_count += 1
            if quantization is not None:
                entries = _own(stack, "QuantParam", handle("OH_NNQuantParam_Create"))
                for setter, element, values in (
                    ("Scales", c_double, quantization.scales),
                    ("ZeroPoints", c_int32, quantization.zero_points),
                    ("NumBits", c_uint32, [8] * len(quantization.scales)),
                ):
                    call(f"OH_NNQuantParam_Set{setter}", entries, *_counted(element, values))
                call("OH_NNModel_SetTensorQuantParams", self.handle, index, entries)
        return index

    def constant(
        self, value: ArrayLike, quantization: Quantization | None = None, layout: str = "NONE"
    ) -> int:
        array = np.asarray(value)
        index = self.tensor(array.dtype, array.shape, quantization, layout)
        data = array.tobytes()
        call("OH_NNModel_SetTensorData", self.handle, index, data, c_size_t(len(data)))
        return index

    def parameter(self, role: str, value: ArrayLike) -> int:
        """Python's ints, floats and bools become INT64, FLOAT32 and BOOL."""
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        index = self.constant(array)
        call("OH_NNModel_SetTensorType", self.handle, index, ENUMS[role])
        return index

    def add(
        self, op: str, inputs: Sequence[int], outputs: Sequence[int], **parameters: ArrayLike
    ) -> None:
        """With `op` "CONV2D", the keyword `strides` sets OH_NN_CONV2D_STRIDES."""
        indices = [self.parameter(f"{op}_{name.upper()}", parameters[name]) for name in parameters]
        lists = _index_lists(indices, inputs, outputs)
        call("OH_NNModel_AddOperation", self.handle, ENUMS[f"OPS_{op}"], *lists)

    def finish(self, inputs: Sequence[int], outputs: Sequence[int]) -> Self:
        call("OH_NNModel_SpecifyInputsAndOutputs", self.handle, *_index_lists(inputs, outputs))
        call("OH_NNModel_Finish", self.handle)
        return self


class Session(_Owner):
    """A model, a model file or a file's bytes, compiled for a device and ready to run.

    Further keywords are extension configs, such as `threads=2`.
    """

    def __init__(
        self,
        source: Model | Path | str | bytes,
        device: str | None = None,
        float16: bool = False,
        cache: Path | str | None = None,
        **configs: object,
    ) -> None:
        super().__init__()
        self._source = source  # A buffer is not copied.
        self._device = c_size_t(0 if device is None else devices()[device])
        self.compilation = _own(self._stack, "Compilation", self._construct(source))
        call("OH_NNCompilation_SetDevice", self.compilation, self._device)
        if float16:
            call("OH_NNCompilation_EnableFloat16", self.compilation, True)
        if cache is not None:
            call("OH_NNCompilation_SetCache", self.compilation, os.fsencode(cache), 1)
        for name, value in configs.items():
            text = str(value).encode()
            config = name.encode(), text, c_size_t(len(text))
            call("OH_NNCompilation_AddExtensionConfig", self.compilation, *config)
        call("OH_NNCompilation_Build", self.compilation)
        executor = handle("OH_NNExecutor_Construct", self.compilation)
        self.executor = _own(self._stack, "Executor", executor)
        self.inputs = self._describe_all("Input")
        self.outputs = self._describe_all("Output")

    def run(self, *inputs: ArrayLike) -> list[Array]:
        """Takes the inputs in the model's order, and gives its outputs."""
        with ExitStack() as stack:
            fed = [self._feed(stack, i, np.asarray(value)) for i, value in enumerate(inputs)]
            room = [info.nbytes for info in self.outputs]
            while True:
                results = [self._tensor(stack, "Output", i, size) for i, size in enumerate(room)]
                try:
                    operands = *_counted(c_void_p, fed), *_counted(c_void_p, results)
                    call("OH_NNExecutor_RunSync", self.executor, *operands)
                    return [self._read(tensor) for tensor in results]
                except Error:
                    # After an output was too small, the executor reports the shape it needs.
                    needed = [info.nbytes for info in self._describe_all("Output")]
                    if all(need <= size for need, size in zip(needed, room, strict=True)):
                        raise
                    room = list(map(max, needed, room))

    def _construct(self, source: Model | Path | str | bytes) -> c_void_p:
        if isinstance(source, Model):
            return handle("OH_NNCompilation_Construct", source.handle)
        if isinstance(source, bytes):
            size = c_size_t(len(source))
            return handle("OH_NNCompilation_ConstructWithOfflineModelBuffer", source, size)
        return handle("OH_NNCompilation_ConstructWithOfflineModelFile", os.fsencode(source))

    def _desc(self, stack: ExitStack, side: str, index: int) -> c_void_p:
        desc = handle(f"OH_NNExecutor_Create{side}TensorDesc", self.executor, c_size_t(index))
        return _own(stack, "TensorDesc", desc)

    def _describe_all(self, side: str) -> list[TensorInfo]:
        count = c_size_t()
        call(f"OH_NNExecutor_Get{side}Count", self.executor, byref(count))
        with ExitStack() as stack:
            return [_describe(self._desc(stack, side, i)) for i in range(count.value)]

    def _tensor(
        self, stack: ExitStack, side: str, index: int, size: int, like: Array | None = None
    ) -> c_void_p:
        desc = self._desc(stack, side, index)
        if like is not None:
            _set_type_and_shape(desc, like.dtype, like.shape)
        size = max(size, _describe(desc).nbytes, 1)
        tensor = handle("OH_NNTensor_CreateWithSize", self._device, desc, c_size_t(size))
        return _own(stack, "Tensor", tensor)

    def _feed(self, stack: ExitStack, index: int, value: Array) -> c_void_p:
        tensor = self._tensor(stack, "Input", index, value.nbytes, value)
        ctypes.memmove(handle("OH_NNTensor_GetDataBuffer", tensor), value.tobytes(), value.nbytes)
        return tensor

    @staticmethod
    def _read(tensor: c_void_p) -> Array:
        info = _describe(handle("OH_NNTensor_GetTensorDesc", tensor))
        result = np.empty(info.shape, info.dtype)
        ctypes.memmove(result.ctypes.data, handle("OH_NNTensor_GetDataBuffer", tensor), info.nbytes)
        return result


class CachedSession(Session):
    """A session that uses a cache directory or a cache buffer, and perhaps no model."""

    def __init__(self, source, cache, device="cpu", **configs):
        self._cache = cache
        super().__init__(source, device, **configs)

    def _construct(self, source):
        if source is None:
            compilation = handle("OH_NNCompilation_ConstructForCache")
        else:
            compilation = super()._construct(source)
        if isinstance(self._cache, bytes):
            size = c_size_t(len(self._cache))
            call("OH_NNCompilation_ImportCacheFromBuffer", compilation, self._cache, size)
        else:
            call("OH_NNCompilation_SetCache", compilation, os.fsencode(self._cache), 1)
        return compilation
