"""Runs the nnrt command."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import ohnn
import onnx
from onnx import helper

NNRT = ohnn.LIBRARY_DIR.parent / "bin/nnrt"


def nnrt(*arguments, code=0, timeout=60, **environment):
    result = subprocess.run(
        [NNRT, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        env=os.environ | environment,
    )
    assert result.returncode == code, result.stderr
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", result.stdout + result.stderr)
    return result


def report(*arguments):
    return json.loads(nnrt(*arguments, "--json").stdout)


def refusal(*arguments, code=1):
    result = nnrt(*arguments, code=code)
    assert result.stdout == ""
    return result.stderr


def save_model(nodes, inputs, results):
    graph = helper.make_graph(nodes, "test", inputs, results)
    opset = helper.make_opsetid("", 17)
    onnx.save(helper.make_model(graph, opset_imports=[opset], ir_version=8), "model.onnx")
    return "model.onnx"


def outputs(*arguments):
    """The saved outputs of the only run."""
    (run,) = report("run", *arguments, "-o", "out")["runs"]
    return [np.load(output["file"]) for output in run["outputs"]]


def echo_model(**inputs):
    """Takes name=(dtype, shape), and gives each input back as name_out."""

    def declare(suffix):
        return [
            helper.make_tensor_value_info(
                name + suffix, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
            )
            for name, (dtype, shape) in inputs.items()
        ]

    nodes = [helper.make_node("Identity", [name], [name + "_out"]) for name in inputs]
    return save_model(nodes, declare(""), declare("_out"))


def write(name, content):
    Path(name).write_bytes(content)
    return name
