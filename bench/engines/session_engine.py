"""nnrt through its Python package, which takes every type and rank that real files have."""

import nnrt
from bench.engines import Engine
from bench.job import Array, Job


class SessionEngine(Engine):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._session = nnrt.Session(job.model, threads=job.threads)
        self._inputs: dict[str, Array] = {}
        self._outputs: list[Array] = []

    def version(self) -> str:
        return nnrt.__version__

    def feed(self, name: str, value: Array) -> None:
        self._inputs[name] = value

    def run(self) -> None:
        self._outputs = self._session.run(self.job.outputs, self._inputs)

    def output(self, name: str) -> Array:
        return self._outputs[self.job.outputs.index(name)]

    def carry(self) -> None:
        raise NotImplementedError("a real file is timed on one set of inputs")
