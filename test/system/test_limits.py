"""Small files that ask for much, and large ones, each in a process with 4 GB of address space."""

import os
import resource
import subprocess
from ctypes import byref
from itertools import pairwise
from pathlib import Path

import numpy as np
import ohnn
import onnx
import pytest
from command import NNRT
from ohnn import Error
from onnx import TensorProto, helper
from onnx_text import check_against_onnxruntime, load, parse

pytestmark = pytest.mark.usefixtures("in_empty_folder")

MAX_NODES = 2**20
MAX_TENSORS = 2**22


def capped(command, model, *arguments, code=0, **environment):
    """Gives what the command printed. Its stack is too small to recurse on a graph's depth."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))

    if isinstance(model, str):
        model = parse(model)
    Path("model.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    result = subprocess.run(
        [NNRT, command, "model.onnx", *arguments],
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=cap,
        env=os.environ | environment,
    )
    assert result.returncode == code, result.stderr
    return result.stdout + result.stderr


def result_of(model, x, *arguments):
    np.save("x.npy", np.float32(x))
    capped("run", model, "x.npy", "-o", "y.npy", *arguments)
    return np.load("y.npy")


def filled(name, *shape):
    """Nodes that make a constant of ones."""
    extents = ", ".join(map(str, shape))
    return f"""{name}_shape = Constant<value_ints = [{extents}]>()
        {name} = ConstantOfShape<value = float[1] {{1}}>({name}_shape)"""


def field(number, content):
    """A protobuf field that holds a message."""
    header, size = bytes([number << 3 | 2]), len(content)
    while size >= 128:
        header, size = header + bytes([size & 127 | 128]), size >> 7
    return header + bytes([size]) + content


def model_of(nodes):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    x.type.tensor_type.shape.dim.add()
    graph = helper.make_graph(nodes, "test", [x], [y])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def test_a_tiny_model_that_asks_for_a_terabyte_is_refused():
    text = f"() => (float[] y) {{ {filled('y', 2**19, 2**19)} }}"
    assert parse(text).ByteSize() <= 200
    assert "is over the limit of 68719476736 elements" in capped("run", text, code=1)


@pytest.mark.parametrize("elements", [2**31, 2**36])
def test_a_tensor_that_memory_cannot_hold_fails_the_run(device, elements):
    text = f"(float[1] x) => (float[1] y) {{ {filled('c', elements)} y = ReduceSum(c) }}"
    assert "out of memory: cannot allocate" in capped("run", text, "-d", device, code=1)


def test_the_memory_limit_counts_tensors_together(device):
    text = f"""(float[1] x) => (float[1] y) {{
        {filled("c", 2**22)} a = Add(c, x) b = Softmax(a) d = Concat<axis = 0>(a, b)
        y = ReduceMax(d) }}"""
    capped("run", text, "-d", device, NNRT_MEMORY_LIMIT_MB="256")
    refusal = capped("run", text, "-d", device, code=1, NNRT_MEMORY_LIMIT_MB="40")
    assert "the limit is 40 MiB" in refusal
    assert "whole number" in capped("run", text, code=1, NNRT_MEMORY_LIMIT_MB="4GB")


def test_an_endless_loop_stops_stacking_at_the_memory_limit(device):
    text = f"""(float[1] x) => (float[] y) {{ {filled("c", 1024)}
        y = Loop<body = b (int64 i, bool go) => (bool more, float[] slice) {{
            more = Identity(go) slice = Add(c, x) }}>("", "") }}"""
    assert "the limit is 16" in capped("run", text, "-d", device, code=1, NNRT_MEMORY_LIMIT_MB="16")


def test_folding_stops_before_a_constant_doubles_to_a_terabyte():
    doublings = " ".join(f"c{i + 1} = Concat<axis = 0>(c{i}, c{i})" for i in range(26))
    text = f"(float[1] x) => (float[] y) {{ {filled('c0', 1024)} {doublings} y = Add(c26, x) }}"
    capped("compile", text, "-o", "model.nnrt", NNRT_MEMORY_LIMIT_MB="1024")


def test_constants_past_the_budget_are_computed_by_the_run():
    nodes = " ".join(f"c{i + 1} = Add(c{i}, c0)" for i in range(300))
    text = f"""(float[1] x) => (float[1] y) {{
        {filled("c0", 2**18)} {nodes} most = ReduceMax(c300) y = Add(most, x) }}"""
    assert result_of(text, [1]) == [302]


@pytest.mark.parametrize(
    "node",
    [
        "c = Conv<pads = [255, 255, 256, 256]>(image, image)",
        "c = ConvTranspose<pads = [255, 255, 256, 256]>(image, image)",
        "c = MaxPool<kernel_shape = [512, 512], pads = [255, 255, 256, 256]>(image)",
        "c = LpPool<kernel_shape = [512, 512], pads = [255, 255, 256, 256]>(image)",
        "box = Constant<value = float[1, 4] {0, 0, 9, 9}>() at = Constant<value_ints = [0]>()"
        "c = RoiAlign<output_height = 500, output_width = 500, sampling_ratio = 1000>"
        "(image, box, at)",
    ],
    ids=lambda node: node.partition("c = ")[2].partition("<")[0],
)
def test_hours_of_work_on_constants_do_not_hold_up_the_build(node):
    image = filled("image", 1, 1, 512, 512)
    text = f"(float[1] x) => (float[] y) {{ {image} {node} y = Add(c, x) }}"
    capped("compile", text, "-o", "model.nnrt", "-d", "reference")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: field(1, b"") * (MAX_NODES + 1), "1048576 nodes"),
        (lambda: field(5, b"") * (MAX_TENSORS + 1), "4194304 tensors"),
        (lambda: field(1, field(5, b"") * (2**23 + 1)), "8388608 attributes"),
    ],
    ids=["nodes", "tensors", "attributes"],
)
def test_the_parts_of_a_file_are_counted_before_it_is_parsed(content, message):
    assert f"over the limit of {message}" in capped("run", field(7, content()), code=1)


def assert_succeeds_only(times, noun, function, *arguments):
    entry = ohnn.library()[function]
    assert not any(entry(*arguments) for _ in range(times))
    with pytest.raises(Error, match=f"over the limit of {times} {noun}") as failure:
        ohnn.call(function, *arguments)
    assert failure.value.code == ohnn.ENUMS["INVALID_PARAMETER"]


def test_the_c_api_counts_tensors():
    desc = ohnn.handle("OH_NNTensorDesc_Create")
    ohnn.call("OH_NNTensorDesc_SetDataType", desc, ohnn.ENUMS["FLOAT32"])
    with ohnn.Model() as model:
        add = "OH_NNModel_AddTensorToModel", model.handle, desc
        assert_succeeds_only(MAX_TENSORS, "tensors", *add)
    ohnn.call("OH_NNTensorDesc_Destroy", byref(desc))


def test_the_c_api_counts_nodes():
    with ohnn.Model() as model:
        x, y = (model.tensor(np.float32, [1]) for _ in range(2))
        add = "OH_NNModel_AddOperation", model.handle, ohnn.ENUMS["OPS_NEG"]
        assert_succeeds_only(MAX_NODES, "nodes", *add, *ohnn._index_lists([], [x], [y]))


def nested_branches(depth):
    """Protobuf's own parser stops short of these depths, so the fields are joined by hand."""
    model = parse("""(float[1] x) => (float[1] y) { go = Cast<to = 9>(x) y = If<
        then_branch = g () => (float[1] z) { z = Add(x, x) },
        else_branch = g () => (float[1] z) { z = Neg(x) }>(go) }""")
    shell = model.graph.node.pop()
    taken = shell.attribute.pop(0)
    graph = taken.g.SerializeToString()
    taken.ClearField("g")
    outputs = onnx.GraphProto(output=model.graph.output).SerializeToString()
    for _ in range(depth):
        attribute = field(5, taken.SerializeToString() + field(6, graph))
        node = field(1, shell.SerializeToString() + attribute)
        graph = node + outputs
    return model.SerializeToString() + field(7, node)


def test_subgraphs_nest_as_deep_as_the_limit_and_no_deeper(device):
    assert result_of(nested_branches(32), [3], "-d", device) == [6]
    for depth in (33, 3000):
        assert "nest deeper than the limit of 32" in capped("run", nested_branches(depth), code=1)


@pytest.mark.parametrize(
    "leaf",
    [
        "y = Sum(" + ", ".join(["x"] * 1000) + ")",
        "c = Constant<value_floats = [" + ", ".join(["1.0"] * 10000) + "]>() y = Identity(x)",
        f"{'t' * 100000} = Neg(x) y = Identity(x)",
    ],
    ids=["nodes", "attributes", "names"],
)
def test_functions_cannot_multiply_one_large_node(leaf):
    text = f"(float x) => (float y) {{ y = local.F15(x) }} function F0 (x) => (y) {{ {leaf} }}"
    for i in range(15):
        text += f" function F{i + 1} (x) => (y) {{ t = local.F{i}(x) y = local.F{i}(t) }}"
    assert "expands past the limit for its size" in capped("run", text, code=1)


def test_a_deep_graph_needs_no_deep_stack(device):
    names = ["x", *map(str, range(30000)), "y"]
    nodes = [helper.make_node("Add", [a, "x"], [b]) for a, b in pairwise(names)]
    assert result_of(model_of(nodes), [1], "-d", device) == [30002]


def test_a_split_may_have_thousands_of_sizes(rng):
    sizes = rng.integers(0, 3, 20000)
    pieces = [str(i) for i in range(sizes.size)]
    nodes = [
        helper.make_node("Constant", [], ["sizes"], value_ints=sizes),
        helper.make_node("Split", ["x", "sizes"], pieces),
        helper.make_node("Concat", pieces[::-1], ["y"], axis=0),
    ]
    x = np.arange(sizes.sum())
    expected = np.concatenate(np.split(x, sizes.cumsum()[:-1])[::-1])
    np.testing.assert_array_equal(result_of(model_of(nodes), x), expected)


@pytest.mark.parametrize("k", [1, 1000, 100000])
def test_a_line_too_long_to_sort_at_once_is_sorted_alike(device, rng, k):
    text = f"""(float[100000] x) => (float[] v, int64[] i, float[] u, int64[] first) {{
        k = Constant<value_ints = [{k}]>() v, i = TopK(x, k) u, first = Unique(x) }}"""
    check_against_onnxruntime(text, device, [rng.integers(0, 5000, 100000)])


@pytest.mark.parametrize(
    ("nodes", "good", "bad", "message"),
    [
        ("y = Gather(x, i)", [1], [2], r"indices in \[-2, 1\], found 2"),
        ("y = Gather(x, i)", [1, 0], [0, -(2**63)], r"indices in \[-2, 1\]"),
        ("y = ScatterND(x, i, x)", [[1], [0]], [[0], [2**40]], r"indices in \[-2, 1\]"),
        ("y, at = TopK(x, i)", [2], [3], "found 3"),
        ("y, at = TopK(x, i)", [2], [-1], "found -1"),
        ("y = Div(x, i)", [1, -1], [1, 0], "division by zero"),
        ("y = Mod(x, i)", [1, -1], [0, 1], "division by zero"),
    ],
)
def test_a_bad_value_fails_its_run_and_no_other(device, nodes, good, bad, message):
    x, extents = np.int64([7, -(2**63)]), ", ".join(map(str, np.shape(good)))
    with load(f"(int64[2] x, int64[{extents}] i) => (int64[] y) {{ {nodes} }}", device) as session:
        before = session.run(x, good)
        with pytest.raises(Error, match=message):
            session.run(x, bad)
        np.testing.assert_array_equal(session.run(x, good), before)


def test_rank_is_limited():
    with pytest.raises(Error, match="rank 17 is over the limit of 16"):
        load(f"(float{[1] * 17} x) => (float[] y) {{ y = Relu(x) }}")
