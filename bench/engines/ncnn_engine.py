"""ncnn's CPU back end in float32. It loads a converted model of images."""

import ncnn
import numpy as np

from bench.engines import Engine
from bench.job import Array, Job


class NcnnEngine(Engine):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._net = ncnn.Net()
        options = self._net.opt
        options.num_threads = job.threads
        options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = False
        options.use_bf16_storage = False
        self._net.load_param(str(job.model.with_suffix(".param")))
        self._net.load_model(str(job.model))
        self._input = self._output = ncnn.Mat()

    def version(self) -> str:
        return str(ncnn.__version__)

    def feed(self, name: str, value: Array) -> None:
        # It has no batch axis.
        self._input = ncnn.Mat(value[0]).clone()

    def run(self) -> None:
        with self._net.create_extractor() as extractor:
            extractor.input("in0", self._input)
            status, self._output = extractor.extract("out0")
        if status != 0:
            raise RuntimeError(f"the run failed with status {status}")

    def output(self, name: str) -> Array:
        return np.array(self._output)[None]

    def carry(self) -> None:
        raise NotImplementedError("it runs no decoder")
