"""ONNX Runtime with all graph optimisations, and its workers spinning as by default."""

import onnxruntime

from bench.engines import Engine
from bench.job import Array, Job


def session_options(threads: int) -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return options


class OnnxRuntimeEngine(Engine):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        options = session_options(job.threads)
        for name, size in job.pinned.items():
            options.add_free_dimension_override_by_name(name, size)
        self._session = onnxruntime.InferenceSession(job.model, options, ["CPUExecutionProvider"])
        self._inputs: dict[str, Array] = {}
        self._outputs: list[Array] = []

    def version(self) -> str:
        return str(onnxruntime.__version__)

    def feed(self, name: str, value: Array) -> None:
        self._inputs[name] = value

    def run(self) -> None:
        self._outputs = self._session.run(self.job.outputs, self._inputs)

    def output(self, name: str) -> Array:
        return self._outputs[self.job.outputs.index(name)]

    def carry(self) -> None:
        for source, target in self.job.carried.items():
            self._inputs[target] = self.output(source)
