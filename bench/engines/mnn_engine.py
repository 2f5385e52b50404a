"""MNN's CPU backend in float32, free to spend memory on speed. It loads a converted model."""

from typing import Any

import MNN
import numpy as np
from MNN import expr

from bench.engines import Engine
from bench.job import Array, Job


class MnnEngine(Engine):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings = {
            "backend": "CPU",
            "numThread": job.threads,
            "precision": "high",
            "memory": "high",
            "power": "high",
        }
        self._runtime = MNN.nn.create_runtime_manager((settings,))
        self._module = MNN.nn.load_module_from_file(
            str(job.model),
            list(job.feeds),
            job.outputs,
            runtime_manager=self._runtime,
            shape_mutable=any(value.size == 0 for value in job.feeds.values()),
            rearrange=True,
        )
        self._inputs: dict[str, Any] = dict.fromkeys(job.feeds)
        self._outputs: dict[str, Any] = {}

    def version(self) -> str:
        return str(MNN.version())

    def feed(self, name: str, value: Array) -> None:
        # MNN has no 64-bit integers.
        whole = value.dtype == np.int64
        data, dtype = (value.astype(np.int32), expr.int) if whole else (value, expr.float)
        self._inputs[name] = expr.const(data, list(value.shape), expr.NCHW, dtype)

    def run(self) -> None:
        results = self._module.onForward(list(self._inputs.values()))
        if not results:
            raise RuntimeError("the run gave no outputs")
        self._outputs = dict(zip(self.job.outputs, results, strict=True))

    def output(self, name: str) -> Array:
        # The array does not keep its variable alive.
        self._outputs[name] = expr.convert(self._outputs[name], expr.NCHW)
        value: Array = self._outputs[name].read()
        return value

    def carry(self) -> None:
        for source, target in self.job.carried.items():
            self._inputs[target] = self._outputs[source]
