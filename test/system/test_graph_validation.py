"""AddOperation accepts what OpenHarmony's does; Build refuses the nonsense and names the node."""

import itertools

import numpy as np
import ohnn
import pytest
from oracle import Operand, assert_close, const, one_op_model, random


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def with_scale(scale):
    return Operand(ones(2, 3, dtype=np.int8), quantization=ohnn.Quantization([scale], [0]))


def assert_build_refuses(model, device, message):
    with pytest.raises(ohnn.Error, match=message) as failure:
        ohnn.Session(model, device)
    assert failure.value.function == "OH_NNCompilation_Build"


MATRIX, PERM = ones(2, 3), const([1, 0])
CONV = [ones(1, 5, 5, 4), const(ones(2, 3, 3, 4)), const(ones(2))]
CONV_OUTPUT = ones(1, 3, 3, 2)

NONSENSE = {
    "output shape": ("TRANSPOSE", [MATRIX, PERM], MATRIX, {},
                     r"Transpose \(node 0\): 'y' \(tensor 2\): expected shape \[3, 2\], found"),
    "output rank": ("CONV2D", CONV, ones(3, 3, 2), {}, r"Conv2D \(node 0\): 'y'.*\[1, 3, 3, 2\]"),
    "output type": ("TRANSPOSE", [MATRIX, PERM], ones(3, 2, dtype=np.int32), {},
                    r"Transpose \(node 0\): 'y'.*expected FLOAT32, found INT32"),
    "mixed types": ("CONCAT", [MATRIX, ones(2, 3, dtype=np.float16)], ones(4, 3), {},
                    r"Concat \(node 0\).*expected FLOAT32.*found FLOAT16"),
    "float indices": ("GATHER", [MATRIX, ones(2), const(0)], MATRIX, {},
                      r"Gather \(node 0\): 'indices'.*expected INT32 or INT64, found FLOAT32"),
    "zero stride": ("CONV2D", CONV, CONV_OUTPUT, {"strides": [1, 0]},
                    r"Conv2D \(node 0\): 'strides'.*found 0"),
    "negative stride": ("MAX_POOL", CONV[:1], CONV[0], {"kernel_size": [1, 1], "stride": [-1, 1]},
                        r"MaxPool \(node 0\): 'strides'.*found -1"),
    "zero step": ("STRIDED_SLICE", [MATRIX, const([0]), const([2]), const([0])], MATRIX, {},
                  r"StridedSlice \(node 0\): 'strides'.*no step of 0"),
    "axis parameter": ("CONCAT", [MATRIX, MATRIX], ones(4, 3), {"axis": 2},
                       r"Concat \(node 0\): 'axis'.*\[-2, 1\], found 2"),
    "axis input": ("EXPAND_DIMS", [MATRIX, const(-(2**63))], ones(1, 2, 3), {},
                   r"ExpandDims \(node 0\): 'axis'.*\[-3, 2\]"),
    "OIHW weights": ("CONV2D", [CONV[0], const(ones(2, 4, 3, 3)), CONV[2]], CONV_OUTPUT, {},
                     r"Conv2D \(node 0\): 'weight'.*OHWI.*found \[2, 4, 3, 3\]"),
    "zero input scale": ("FLATTEN", [with_scale(0)], with_scale(1), {},
                         r"Flatten \(node 0\).*scale above 0, found 0"),
    "zero output scale": ("FLATTEN", [with_scale(1)], with_scale(0), {},
                          r"Flatten \(node 0\).*scale above 0, found 0"),
    "no weights": ("FULL_CONNECTION", [MATRIX], MATRIX, {},
                   r"FullConnection \(node 0\): expected 2 to 3 inputs, found 1"),
}  # fmt: skip


@pytest.mark.parametrize("kind", NONSENSE)
def test_build_refuses_an_operation(device, kind):
    op, inputs, output, parameters, message = NONSENSE[kind]
    model, _ = one_op_model(op, inputs, [output], **parameters)
    assert_build_refuses(model, device, message)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(0, 2), (1, 3)], r"Flatten \(node 1\).*tensor 1"),
        ([(0, 3), (0, 1), (1, 3)], r"tensor 3.*Flatten \(node 2\)|Flatten \(node 2\).*tensor 3"),
        ([(2, 1), (1, 2), (2, 3)], r"Flatten \(node [01]\).*cycle|cycle.*Flatten \(node [01]\)"),
    ],
    ids=["no producer", "two producers", "cycle"],
)
def test_build_refuses_a_wiring(device, edges, message):
    model = ohnn.Model()
    for _ in range(4):
        model.tensor(np.float32, [2, 3])
    for source, target in edges:
        model.add("FLATTEN", [source], [target])
    assert_build_refuses(model.finish([0], [3]), device, message)


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_operations_may_be_added_in_any_order(device, rng, order):
    model = ohnn.Model()
    x, flipped, gram, twice, y = (model.tensor(np.float32, [-1, -1]) for _ in range(5))
    operations = [
        ("TRANSPOSE", [x, model.constant([1, 0])], [flipped]),
        ("MATMUL", [x, flipped], [gram]),
        ("CONCAT", [flipped, flipped], [twice]),
        ("MATMUL", [twice, gram], [y]),
    ]
    for index in order:
        model.add(*operations[index])
    value = random(rng, "float32", 2, 3)
    (result,) = ohnn.Session(model.finish([x], [y]), device).run(value)
    assert_close(result, np.vstack([value.T, value.T]) @ (value @ value.T))


def test_a_node_keeps_its_number_when_the_nodes_are_sorted(device):
    model = ohnn.Model()
    x, flat, y = (model.tensor(np.float32, [2, 3]) for _ in range(3))
    model.add("UNSQUEEZE", [flat], [y], axis=9)
    model.add("FLATTEN", [x], [flat])
    assert_build_refuses(model.finish([x], [y]), device, r"Unsqueeze \(node 0\): 'axis'")
