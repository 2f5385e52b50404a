"""Times Session.run against ONNX Runtime's on one Relu, where the call is most of the work."""

import timeit
from functools import partial

import numpy as np
import onnx
import onnxruntime

import nnrt

MODEL = '<ir_version: 10, opset_import: ["": 21]> relu (float[N] x) => (float[N] y) { y = Relu(x) }'
ROUNDS = 15


def main() -> None:
    model = onnx.parser.parse_model(MODEL).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = [make(model, options) for make in (nnrt.Session, onnxruntime.InferenceSession)]
    print("| Elements | nnrt | ONNX Runtime |\n|---|---|---|")
    for size, calls in ((1, 5000), (4_000_000, 10)):
        feeds = {"x": np.ones(size, np.float32)}
        # In turns, so that both meet the same noise.
        rounds = [
            [timeit.timeit(partial(session.run, None, feeds), number=calls) for session in sessions]
            for _ in range(ROUNDS)
        ]
        ours, theirs = np.median(rounds, axis=0) / calls * 1e6
        print(f"| {size:,} | {ours:,.1f} µs | {theirs:,.1f} µs |")


if __name__ == "__main__":
    main()
