"""OpenVINO's CPU plugin, tuned for latency, in float32."""

import importlib
import sys

from bench.engines import Engine
from bench.job import Array, Job

# Importing OpenVINO reports to its makers, unless this optional package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
openvino = importlib.import_module("openvino")


class OpenVinoEngine(Engine):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        core = openvino.Core()
        model = core.read_model(job.model)
        if job.pinned:
            model.reshape({name: list(value.shape) for name, value in job.feeds.items()})
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "KV_CACHE_PRECISION": "f32",
            "INFERENCE_NUM_THREADS": job.threads,
        }
        compiled = core.compile_model(model, "CPU", settings)
        self._request = compiled.create_infer_request()
        # A request owns its outputs, so token steps alternate between two.
        self._spare = compiled.create_infer_request() if job.carried else None

    def version(self) -> str:
        return str(openvino.__version__).partition("-")[0]

    def feed(self, name: str, value: Array) -> None:
        self._request.set_tensor(name, openvino.Tensor(value))

    def run(self) -> None:
        self._request.infer(share_outputs=True)

    def output(self, name: str) -> Array:
        value: Array = self._request.get_tensor(name).data
        return value

    def carry(self) -> None:
        assert self._spare is not None
        for source, target in self.job.carried.items():
            self._spare.set_tensor(target, self._request.get_tensor(source))
        self._request, self._spare = self._spare, self._request
