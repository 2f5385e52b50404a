"""nnrt inspect, on models small enough to count by hand."""

from pathlib import Path

import numpy as np
import pytest
from command import nnrt, refusal, report, save_model
from onnx import TensorProto, helper, numpy_helper

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def declare(name, shape, dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def two_products(shape=("batch", "length", 16)):
    """x @ w, tanh, and @ w again."""
    weights = numpy_helper.from_array(np.ones((16, 16), np.float32))
    nodes = [
        helper.make_node("Constant", [], ["w"], value=weights),
        helper.make_node("MatMul", ["x", "w"], ["a"]),
        helper.make_node("Tanh", ["a"], ["b"]),
        helper.make_node("MatMul", ["b", "w"], ["y"]),
    ]
    return save_model(nodes, [declare("x", shape)], [declare("y", None)])


def test_counts():
    found = report("inspect", two_products(), "--dynamic-size", 1000)
    assert found["inputs"] == [{"name": "x", "type": "FLOAT32", "shape": [-1, -1, 16]}]
    assert found["outputs"] == [{"name": "y", "type": "FLOAT32", "shape": [-1, -1, 16]}]
    assert found["operators"] == {"MatMul": 2, "Tanh": 1}
    assert found["weights"] == {"tensors": 1, "elements": 256, "bytes": 1024}
    assert found["measured_shapes"] == [[1, 1000, 16]]
    assert found["flops"] == 2 * 2 * 1000 * 16 * 16
    # At least one intermediate tensor, and room for few more.
    assert 64_000 <= found["arena_bytes"] < 4 * 64_000
    assert found["flops_complete"] and found["arena_bytes_complete"]
    assert (found["standard"], found["extension_nodes"]) == (True, [])


def test_text():
    lines = nnrt("inspect", two_products(), "--shape", "x:4x?x16").stdout.splitlines()
    assert "  x: FLOAT32 [4, ?, 16], measured as [4, 32, 16]" in lines
    assert "FLOPs: 131 kFLOP" in lines
    assert "       2 MatMul" in lines
    assert lines[-1].startswith("standard: yes")


def test_estimates_that_cannot_be_made():
    found = report("inspect", two_products(), "--device", "reference")
    assert (found["flops"], found["arena_bytes"]) == (2 * 2 * 32 * 256, None)
    model = save_model(
        [helper.make_node("Abs", ["x"], ["y"])], [declare("x", None)], [declare("y", None)]
    )
    assert "set one with --shape" in nnrt("inspect", model).stderr
    found = report("inspect", model)
    assert (found["inputs"][0]["shape"], found["flops"]) == (None, None)


def branching(name):
    def branch(operator):
        node = helper.make_node(operator, ["x"], [operator])
        return helper.make_graph([node], operator, [], [declare(operator, [2])])

    branches = {"then_branch": branch("Abs"), "else_branch": branch("Neg")}
    node = helper.make_node("If", ["flag"], ["y"], name=name, **branches)
    inputs = [declare("flag", [], TensorProto.BOOL), declare("x", [2])]
    return save_model([node], inputs, [declare("y", [2])])


def test_extension_nodes_are_named():
    model = branching("choice")
    found = report("inspect", model)
    assert found["operators"] == {"Abs": 1, "If": 1, "Neg": 1}
    assert not found["standard"]
    assert found["extension_nodes"] == [{"operator": "If", "index": 0, "name": "choice"}]
    assert not found["flops_complete"] and not found["arena_bytes_complete"]
    assert nnrt("inspect", model).stdout.endswith('\n  If (node 0 "choice")\n')


def test_the_drawing_keeps_names_as_text():
    model = branching('"];x\\N&lt;\x1b\n')
    drawing = nnrt("inspect", model, "--dot", "-").stdout
    assert r'label="If\n\"];x\\N&amp;lt;\\x1b\\x0a"' in drawing
    assert drawing.count("subgraph cluster_") == 2
    # Two into the If, one out of it, and three for each branch.
    assert drawing.count(" -> ") == 9
    assert "operators:" in nnrt("inspect", model, "--dot", "model.dot").stdout
    assert Path("model.dot").read_text() == drawing


def test_refusals():
    model = two_products()
    assert "would replace an input" in refusal("inspect", model, "--dot", model)
    assert "cannot write" in refusal("inspect", model, "--dot", "missing/model.dot")
    Path(model).write_bytes(Path(model).read_bytes()[:100])
    assert "cut short" in refusal("inspect", model)
