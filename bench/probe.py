"""The inside of a worker process: it holds one runtime, and takes measurements on request."""

import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

from bench.engines import engine_class
from bench.job import Array, Job
from bench.workloads import Repeats, TokenSteps, seconds_of


def memory_mib(field: str) -> float:
    lines = Path("/proc/self/status").read_text(encoding="utf-8").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def cpu_seconds_asleep(seconds: float) -> float:
    start = time.process_time()
    time.sleep(seconds)
    return time.process_time() - start


def settle() -> None:
    """Waits, up to a second, until no thread spins: it would slow the next runtime down."""
    pause = 0.01
    for _ in range(100):
        if cpu_seconds_asleep(pause) < pause / 10:
            return


class Probe:
    """Each public method answers a request."""

    def load(self, job: Job) -> dict[str, float]:
        """Memory counts the runtime's code, but not Python's or NumPy's. Times omit the import."""
        resident = memory_mib("VmRSS")
        engine = engine_class(job.runtime)
        start = time.perf_counter()
        self._workload = (TokenSteps if job.carried else Repeats)(engine(job))
        load = time.perf_counter() - start
        first_run = seconds_of(self._workload.start)
        self._workload.warm_up()
        return {
            "load_ms": load * 1e3,
            "first_result_ms": (load + first_run) * 1e3,
            "peak_mib": memory_mib("VmHWM") - resident,
        }

    def version(self) -> str:
        return self._workload.engine.version()

    def outputs(self) -> list[Array]:
        return self._workload.outputs()

    def turn(self) -> list[float]:
        return self._workload.turn()

    def idle_cpu_ms(self) -> float:
        self._workload.warm_up()
        return cpu_seconds_asleep(1) * 1e3

    def second_executor_mib(self) -> float:
        resident = memory_mib("VmRSS")
        self._twin = Repeats(self._workload.engine.twin())
        self._twin.start()
        return memory_mib("VmRSS") - resident

    def convert_for_mnn(self, source: Path, target: Path) -> None:
        # The `mnnconvert` command wraps this call, and reports each model to MNN's makers.
        from _tools import mnnconvert

        files = ["--modelFile", str(source), "--MNNModel", str(target)]
        mnnconvert(["mnnconvert", "-f", "ONNX", "--optimizePrefer", "2", *files])
        if not target.exists():
            raise RuntimeError("MNN cannot convert the model")

    def convert_for_ncnn(self, source: Path, target: Path) -> None:
        import onnx
        import pnnx

        inputs = onnx.load(source).graph.input
        if [len(value.type.tensor_type.shape.dim) for value in inputs] != [4]:
            raise RuntimeError("only a model of one image is converted")
        # It leaves many files beside its source.
        with tempfile.TemporaryDirectory() as folder:
            (link := Path(folder, "model.onnx")).symlink_to(source)
            files = [f"ncnnbin={target}", f"ncnnparam={target.with_suffix('.param')}"]
            subprocess.run([pnnx.EXEC_PATH, link, "fp16=0", *files], cwd=folder, check=True)


def serve(connection: Connection) -> None:
    probe = Probe()
    while True:
        method, arguments = connection.recv()
        answer: tuple[str | None, object]
        try:
            answer = None, getattr(probe, method)(*arguments)
        except Exception as error:  # Each runtime has exceptions of its own.
            answer = f"{type(error).__name__}: {error}", None
        settle()
        connection.send(answer)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
