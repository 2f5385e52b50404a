"""The runtimes behind one interface. A process imports only the one that it measures."""

import importlib
from abc import ABC, abstractmethod
from dataclasses import dataclass

from bench.job import Array, Job


class Engine(ABC):
    """A loaded model. No engine copies an input or an output in `run`, or a KV cache at all."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def feed(self, name: str, value: Array) -> None:
        """Sets an input for the runs that follow."""

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def output(self, name: str) -> Array:
        """Valid until the next call of `run` or `carry`."""

    @abstractmethod
    def carry(self) -> None:
        """Makes the job's carried outputs the inputs of the next run."""

    def twin(self) -> "Engine":
        """Another executor of the same compiled model."""
        raise NotImplementedError(f"{self.job.runtime} has no separate executors")


@dataclass(frozen=True)
class Runtime:
    title: str
    engine: str
    colour: str
    # It loads what Probe.convert_for_NAME writes.
    converts: bool = False


OURS, BASELINE = "nnrt", "onnxruntime"
RUNTIMES = {
    OURS: Runtime("nnrt", "NnrtEngine", "#0072b2"),
    BASELINE: Runtime("ONNX Runtime", "OnnxRuntimeEngine", "#999999"),
    "openvino": Runtime("OpenVINO", "OpenVinoEngine", "#e69f00"),
    "mnn": Runtime("MNN", "MnnEngine", "#009e73", converts=True),
    "ncnn": Runtime("ncnn", "NcnnEngine", "#cc79a7", converts=True),
}


# Ours again, for real files.
SESSION = "session"


def engine_class(runtime: str) -> type[Engine]:
    module = importlib.import_module(f"bench.engines.{runtime}_engine")
    name = "SessionEngine" if runtime == SESSION else RUNTIMES[runtime].engine
    found: type[Engine] = getattr(module, name)
    return found
