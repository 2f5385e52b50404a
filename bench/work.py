"""Counts a model's arithmetic from the shapes that ONNX Runtime sees in an unoptimised run.

Convolutions count as computed directly, so with Winograd a runtime can pass 100% of the peak.
"""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

import onnxruntime

from bench.engines.onnxruntime_engine import session_options
from bench.job import Job

FLOAT_BYTES = 4


def trace_nodes(job: Job) -> list[dict[str, Any]]:
    options = session_options(threads=1)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # The trace omits weights that were packed.
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.enable_profiling = True
    with tempfile.TemporaryDirectory() as folder:
        options.profile_file_prefix = f"{folder}/trace"
        session = onnxruntime.InferenceSession(job.model, options, ["CPUExecutionProvider"])
        session.run(None, job.feeds)
        events = json.loads(Path(session.end_profiling()).read_bytes())
    return [event["args"] for event in events if "input_type_shape" in event.get("args", {})]


def count_work(job: Job) -> dict[str, float]:
    """The operations of all products, and the bytes of their right-hand operands."""
    flops = elements = 0
    for node in trace_nodes(job):
        if node["op_name"] not in ("Conv", "Gemm", "MatMul"):
            continue
        operands = node["input_type_shape"][:2] + node["output_type_shape"]
        left, right, result = (operand["float"] for operand in operands)
        depth = {
            "Conv": math.prod(right[1:]),
            "Gemm": math.prod(right) // result[-1],
            "MatMul": left[-1],
        }[node["op_name"]]
        flops += 2 * depth * math.prod(result)
        elements += math.prod(right)
    return {"flops": flops, "weight_bytes": elements * FLOAT_BYTES}
