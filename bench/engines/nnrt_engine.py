"""nnrt's default device, through the public C API. Handles last as long as the process."""

import copy
import ctypes
import math
import os
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_void_p
from typing import Any

import numpy as np

from bench.engines import Engine
from bench.job import Array, Job

DEFAULT_DEVICE = c_size_t(0)
CACHE_VERSION = 1
# Pages that are never written cost nothing.
DYNAMIC_TENSOR_BYTES = 16 << 20
# By OH_NN_DataType.
DTYPES: dict[int, type[np.generic]] = {5: np.int64, 11: np.float32}


class Api:
    def __init__(self, job: Job) -> None:
        self._library = ctypes.CDLL(str(job.libraries / "libneural_network_runtime.so"))
        self._library.NNRT_GetLastError.restype = c_char_p

    def call(self, function: str, *arguments: Any) -> None:
        if getattr(self._library, f"OH_NN{function}")(*arguments):
            raise self._error()

    def handle(self, function: str, *arguments: Any) -> c_void_p:
        entry = getattr(self._library, f"OH_NN{function}")
        entry.restype = c_void_p
        if not (address := entry(*arguments)):
            raise self._error()
        return c_void_p(address)

    def text(self, function: str, subject: Any) -> str:
        text = c_char_p()
        self.call(function, subject, byref(text))
        return (text.value or b"").decode()

    def shape(self, desc: c_void_p) -> tuple[int, ...]:
        dims, rank = POINTER(c_int32)(), c_size_t()
        self.call("TensorDesc_GetShape", desc, byref(dims), byref(rank))
        return tuple(dims[: rank.value])

    def _error(self) -> RuntimeError:
        return RuntimeError(self._library.NNRT_GetLastError().decode())


class Tensor:
    def __init__(self, api: Api, desc: c_void_p, size: int) -> None:
        self._api = api
        self.handle = api.handle("Tensor_CreateWithSize", DEFAULT_DEVICE, desc, c_size_t(size))
        self._desc = api.handle("Tensor_GetTensorDesc", self.handle)
        data = api.handle("Tensor_GetDataBuffer", self.handle)
        dtype = c_int32()
        api.call("TensorDesc_GetDataType", desc, byref(dtype))
        memory = ctypes.cast(data, POINTER(ctypes.c_byte * size)).contents
        self._elements: Array = np.frombuffer(memoryview(memory), DTYPES[dtype.value])

    def view(self) -> Array:
        shape = self._api.shape(self._desc)
        return self._elements[: math.prod(shape)].reshape(shape)

    def fill(self, value: Array) -> None:
        dims = (c_int32 * value.ndim)(*value.shape)
        self._api.call("TensorDesc_SetShape", self._desc, dims, c_size_t(value.ndim))
        self._elements[: value.size] = value.ravel()


class NnrtEngine(Engine):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        api = self._api = Api(job)
        if job.cache and any(job.cache.iterdir()):
            self._compilation = api.handle("Compilation_ConstructForCache")
        else:
            path = os.fsencode(job.model)
            self._compilation = api.handle("Compilation_ConstructWithOfflineModelFile", path)
        if job.cache:
            folder = os.fsencode(job.cache)
            api.call("Compilation_SetCache", self._compilation, folder, CACHE_VERSION)
        for name, value in {"threads": str(job.threads), **job.configs}.items():
            self._configure(name, value)
        if job.pinned:
            shapes = (f"{name}:{'x'.join(map(str, v.shape))}" for name, v in job.feeds.items())
            self._configure("input_shapes", ",".join(shapes))
        if job.float16:
            api.call("Compilation_EnableFloat16", self._compilation, True)
        api.call("Compilation_Build", self._compilation)
        self._make_executor()

    def version(self) -> str:
        return self._api.text("Device_GetName", DEFAULT_DEVICE)

    def feed(self, name: str, value: Array) -> None:
        self._inputs[name].fill(value)

    def run(self) -> None:
        self._api.call("Executor_RunSync", self._executor, *self._operands)

    def output(self, name: str) -> Array:
        return self._outputs[name].view()

    def carry(self) -> None:
        inputs, outputs = self._inputs, self._outputs
        for source, target in self.job.carried.items():
            inputs[target], outputs[source] = outputs[source], inputs[target]
        self._list_operands()

    def twin(self) -> Engine:
        other = copy.copy(self)
        other._make_executor()
        return other

    def _configure(self, name: str, value: str) -> None:
        config = name.encode(), value.encode(), c_size_t(len(value.encode()))
        self._api.call("Compilation_AddExtensionConfig", self._compilation, *config)

    def _make_executor(self) -> None:
        self._executor = self._api.handle("Executor_Construct", self._compilation)
        self._inputs = self._make_tensors("Input", len(self.job.feeds))
        self._outputs = self._make_tensors("Output", len(self.job.outputs))
        self._list_operands()

    def _make_tensors(self, side: str, count: int) -> dict[str, Tensor]:
        api, tensors = self._api, {}
        for index in range(count):
            desc = api.handle(f"Executor_Create{side}TensorDesc", self._executor, c_size_t(index))
            size = c_size_t(DYNAMIC_TENSOR_BYTES)
            if min(api.shape(desc)) >= 0:
                api.call("TensorDesc_GetByteSize", desc, byref(size))
            tensors[api.text("TensorDesc_GetName", desc)] = Tensor(api, desc, size.value)
        return tensors

    def _list_operands(self) -> None:
        self._operands: list[Any] = []
        for side in (self._inputs, self._outputs):
            handles = [tensor.handle for tensor in side.values()]
            self._operands += [(c_void_p * len(handles))(*handles), c_size_t(len(handles))]
