"""One runtime with one model, for mobile.py. It also runs in the Python 3.7 that Lite needs.

Usage: mobile_timer.py RUNTIME THREADS MODEL INPUTS.npz OUTPUTS.npz
For each line of its input, it prints the median seconds of a turn of runs.
"""

from __future__ import annotations

import statistics
import sys
import time
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable

TURN_SECONDS = 0.15


def open_nnrt(model: str, threads: int, inputs: list[Any]) -> Callable[[], Any]:
    import nnrt

    session = nnrt.Session(model, threads=threads)
    feeds = {arg.name: inputs[i] for i, arg in enumerate(session.get_inputs())}
    return lambda: session.run(None, feeds)


def open_litert(model: str, threads: int, inputs: list[Any]) -> Callable[[], Any]:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model, num_threads=threads)
    interpreter.allocate_tensors()
    for i, info in enumerate(interpreter.get_input_details()):
        interpreter.set_tensor(info["index"], inputs[i])
    outputs = [info["index"] for info in interpreter.get_output_details()]

    def run() -> Any:
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


def open_lite(model: str, threads: int, inputs: list[Any]) -> Callable[[], Any]:
    import mindspore_lite as lite

    loaded, context = lite.Model(), lite.Context()
    context.target = ["cpu"]
    context.cpu.thread_num = threads
    loaded.build_from_file(model, lite.ModelType.MINDIR_LITE, context)
    tensors = loaded.get_inputs()
    loaded.resize(tensors, [list(values.shape) for values in inputs])
    for i, tensor in enumerate(tensors):
        tensor.set_data_from_numpy(inputs[i])
    return lambda: [tensor.get_data_to_numpy() for tensor in loaded.predict(tensors)]


def main() -> None:
    runtime, threads, model, inputs, outputs = sys.argv[1:]
    openers = {"nnrt": open_nnrt, "litert": open_litert, "lite": open_lite}
    run = openers[runtime](model, int(threads), list(np.load(inputs).values()))
    np.savez(outputs, *run())
    for _ in sys.stdin:
        times: list[float] = []
        end = time.perf_counter() + TURN_SECONDS
        while not times or time.perf_counter() < end:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        print("seconds", statistics.median(times), flush=True)


if __name__ == "__main__":
    main()
