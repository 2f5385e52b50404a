"""The operators that move, pick or make elements, against NumPy."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import ohnn
import pytest
from ohnn import Array
from oracle import (
    ALL_TYPES,
    INDEX_TYPES,
    QUANTIZED_TYPES,
    Operand,
    check_op,
    check_wild_values,
    const,
    one_op_model,
    quantize,
    random,
)


@dataclass(frozen=True)
class Move:
    """An operation whose results hold elements of its data inputs."""

    op: str
    # In the operator's order: a tuple is the shape of a data input, and anything else is the value
    # of an index input.
    inputs: list[Any]
    oracle: Callable[..., Any]  # Takes the data inputs.
    parameters: dict[str, Any] = field(default_factory=dict)
    layout: str = "NONE"

    def operands(self, data, index_type):
        rest = iter(data)
        return [
            replace(next(rest), layout=self.layout)
            if isinstance(entry, tuple)
            else const(entry, index_type)
            for entry in self.inputs
        ]

    def check(self, device, data, expected, index_type="int32", tolerance=0):
        inputs = self.operands(data, index_type)
        check_op(device, self.op, inputs, expected, tolerance, **self.parameters)

    def draw(self, rng, dtype):
        return [random(rng, dtype, *entry) for entry in self.inputs if isinstance(entry, tuple)]

    def results(self, data):
        results = self.oracle(*data)
        return [np.asarray(y) for y in (results if isinstance(results, list) else [results])]


def depth_to_space(x, block, crd=False):
    n, c, h, w = x.shape
    y = np.empty((n, c // block**2, h * block, w * block), x.dtype)
    for i, j in np.ndindex(block, block):
        k = i * block + j
        y[:, :, i::block, j::block] = x[:, k :: block**2] if crd else np.split(x, block**2, 1)[k]
    return y


def space_to_depth(x, block):
    return np.concatenate([x[:, :, i::block, j::block] for i, j in np.ndindex(block, block)], 1)


def in_nhwc(function, *arguments):
    return lambda x: function(x.transpose(0, 3, 1, 2), *arguments).transpose(0, 2, 3, 1)


def space_to_batch(x, rows, columns, paddings):
    x = np.pad(x, [[0, 0], *paddings, [0, 0]])
    return np.concatenate([x[:, i::rows, j::columns] for i, j in np.ndindex(rows, columns)])


def batch_to_space(x, rows, columns):
    images = np.split(x, rows * columns)
    n, h, w, c = images[0].shape
    y = np.empty((n, h * rows, w * columns, c), x.dtype)
    for image, (i, j) in zip(images, np.ndindex(rows, columns), strict=True):
        y[:, i::rows, j::columns] = image
    return y


def scattered(shape, indices, ufunc=None):
    def oracle(values):
        y = np.zeros(shape, values.dtype)
        at = tuple(np.moveaxis(np.array(indices), -1, 0))
        if ufunc:
            ufunc.at(y, at, values)
        else:
            y[at] = values
        return y

    return oracle


def one_hot(indices, depth, axis):
    hits = np.moveaxis(np.array(indices)[..., None] == np.arange(depth), -1, axis)
    return lambda on, off: np.where(hits, on, off)


def padded(shape, paddings, mode="constant"):
    code = np.int32(["constant", "reflect", "symmetric"].index(mode))
    return Move(
        "PAD", [shape, paddings], lambda x: np.pad(x, paddings, mode), {"padding_mode": code}
    )


def strided(shape, begin, end, strides, index, /, **masks):
    parameters = {f"{name}_mask": bits for name, bits in masks.items()}
    return Move("STRIDED_SLICE", [shape, begin, end, strides], lambda x: x[index], parameters)


S = np.s_
NO_INDICES = np.zeros((0, 2), int)
TUPLES = [[[1, 0], [0, 2]], [[1, 2], [0, 0]]]
MARGINS = [[1, 0], [2, 3]]
CRD = {"block_size": 2, "mode": np.int32(1)}

MOVES = [
    Move("RESHAPE", [(2, 3, 4), [0, -1, 2]], lambda x: x.reshape(2, 6, 2)),
    Move("RESHAPE", [(), [1, 1]], lambda x: x.reshape(1, 1)),
    Move("RESHAPE", [(0, 4), [2, -1]], lambda x: x.reshape(2, 0)),
    Move("FLATTEN", [(2, 3, 4)], lambda x: x.reshape(6, 4), {"axis": -1}),
    Move("FLATTEN", [(2, 3)], np.ravel),
    Move("SQUEEZE", [(1, 3, 1)], np.squeeze),
    Move("SQUEEZE", [(1, 3, 1, 1)], lambda x: x[0, :, :, 0], {"axis": [-1, 0]}),
    Move("UNSQUEEZE", [(2, 3)], lambda x: x[:, None], {"axis": -2}),
    Move("EXPAND_DIMS", [(2, 3), -1], lambda x: x[..., None]),
    Move("EXPAND_DIMS", [(), [0]], lambda x: x[None]),
    Move("TRANSPOSE", [(2, 3, 4, 5), [2, 0, -1, 1]], lambda x: x.transpose(2, 0, 3, 1)),
    Move("TRANSPOSE", [(2,) * 9, [*range(8, -1, -1)]], np.transpose),
    Move("TRANSPOSE", [(37, 19), [1, 0]], np.transpose),
    Move("TRANSPOSE", [(0, 3), [1, 0]], np.transpose),
    Move("SLICE", [(4, 5, 6), [1, 0, 2], [2, -1, 3]], lambda x: x[1:3, :, 2:5]),
    Move("SLICE", [(4, 5, 6), [2, 1], [-1, 2]], lambda x: x[1:3, :, 2:], {"axes": [-1, 0]}),
    Move("SLICE", [(4, 5), [4, 0], [0, 5]], lambda x: x[4:]),
    strided((5, 6, 7), [1, -2], [9, 0], [2, -3], S[1:9:2, -2:0:-3]),
    strided((5, 6), [3, 3], [1, 1], [-1, 2], S[:1:-1, 3::2], begin=1, end=2),
    strided((3, 4, 5), [0, 0, -2], [0] * 3, [1] * 3, S[None, ..., -2], new_axis=1, ellipsis=2,
            shrink_axis=4),
    strided((4,), [2], [3], [1], S[2], shrink_axis=1),
    strided((4, 2), [3], [1], [1], S[3:1]),
    Move("CROP", [(3, 5, 6), [2, 3, 2]], lambda x: x[:2, 1:4, 4:], {"axis": 1, "offset": [1, 4]}),
    Move("CROP", [(3, 5, 6), [3, 2, 2]], lambda x: x[:, 2:4, 2:4], {"axis": -2, "offset": 2}),
    Move("CROP", [(3, 5), [2, 2]], lambda x: x[1:, 3:], {"axis": 1, "offset": [1, 3]}),
    Move("CROP", [(3, 5), (2, 4)], lambda x, _: x[:2, :4]),
    Move("BROADCAST_TO", [(3, 1)], lambda x: np.tile(x, (2, 1, 4)), {"shape": [2, -1, 4]}),
    Move("BROADCAST_TO", [()], lambda x: np.tile(x, 5), {"shape": [5]}),
    Move("SPLIT", [(2, 6)], lambda x: np.split(x, 3, 1), {"axis": -1, "output_num": 3}),
    Move("SPLIT", [(7, 2)], lambda x: np.split(x, [3, 6])),
    Move("SPLIT", [(6, 2)], lambda x: np.split(x, [2, 2]), {"size_splits": [2, 0, -1]}),
    Move("UNSTACK", [(2, 3, 4)], lambda x: list(x.swapaxes(0, 1)), {"axis": -2}),
    Move("UNSTACK", [(2, 3)], lambda x: np.split(x, 2)),
    Move("UNSTACK", [(2,)], list),
    Move("CONCAT", [(2, 3), (1, 3)], lambda *x: np.concatenate(x)),
    Move("CONCAT", [(2, 1, 3), (2, 0, 3), (2, 4, 3)], lambda *x: np.hstack(x), {"axis": -2}),
    Move("CONCAT", [(0, 1), (0, 2)], lambda *x: np.hstack(x), {"axis": 1}),
    Move("STACK", [(2, 3)] * 3, lambda *x: np.stack(x, -1), {"axis": -1}),
    Move("STACK", [(2, 3)] * 2, lambda *x: np.stack(x, 1), {"axis": 1}),
    Move("STACK", [(), ()], lambda *x: np.stack(x)),
    Move("TILE", [(2, 3, 2), [2, 3, 1]], lambda x: np.tile(x, (2, 3, 1))),
    Move("TILE", [(2, 3), [2, 1, 2]], lambda x: np.tile(x, (2, 1, 2))),
    Move("TILE", [(2, 3), [2, 3]], lambda x: np.tile(x, (3, 2)), {"dims": [1, 0]}),
    Move("TILE", [(), [3]], lambda x: np.tile(x, 3)),
    Move("TILE", [(2, 3), [1, 0]], lambda x: np.tile(x, (1, 0))),
    padded((2, 3, 4, 2), [[0, 0], [1, 2], [3, 0], [0, 0]]),
    padded((0, 2), [[1, 1], [0, 1]]),
    padded((2, 2), [[0, 0], [0, 0]]),
    padded((3, 2, 4), [[2, 1], [0, 0], [1, 3]], "reflect"),
    padded((3, 4, 2), [[3, 1], [2, 4], [0, 0]], "symmetric"),
    Move("PAD", [(), NO_INDICES], lambda x: x),
    Move("DEPTH_TO_SPACE", [(2, 18, 2, 3)], lambda x: depth_to_space(x, 3), {"block_size": 3}),
    Move("DEPTH_TO_SPACE", [(2, 12, 3, 4)], lambda x: depth_to_space(x, 2, True), CRD, "NCHW"),
    Move("DEPTH_TO_SPACE", [(2, 4, 3, 12)], in_nhwc(depth_to_space, 2, True), CRD, "NHWC"),
    Move("DEPTH_TO_SPACE", [(1, 3, 2, 8)], in_nhwc(depth_to_space, 2), {"block_size": 2}),
    Move("SPACE_TO_DEPTH", [(2, 2, 4, 6)], lambda x: space_to_depth(x, 2), {"block_size": 2}),
    Move("SPACE_TO_DEPTH", [(2, 3, 6, 3)], in_nhwc(space_to_depth, 3), {"block_size": 3}, "NHWC"),
    Move("SPACE_TO_BATCH_ND", [(2, 3, 4, 2)], lambda x: space_to_batch(x, 2, 3, MARGINS),
         {"block_shape": [2, 3], "paddings": MARGINS}),
    Move("BATCH_TO_SPACE_ND", [(12, 2, 3, 2)], lambda x: batch_to_space(x, 2, 3)[:, 1:, 2:-3],
         {"blocksize": [2, 3], "crops": MARGINS}),
    Move("BATCH_TO_SPACE_ND", [(0, 1, 2, 3)], lambda x: batch_to_space(x, 2, 2),
         {"blocksize": [2, 2]}),
    Move("GATHER", [(2, 4, 3), [[3, 0], [-1, 1]], -2], lambda x: x[:, [[3, 0], [-1, 1]]]),
    Move("GATHER", [(4,), 2, [0]], lambda x: x[2]),
    Move("GATHER", [(4, 3), NO_INDICES, 0], lambda x: x[NO_INDICES]),
    Move("GATHER_ND", [(2, 3, 4), TUPLES], lambda x: x[[[1, 0], [1, 0]], [[0, 2], [2, 0]]]),
    Move("GATHER_ND", [(2, 3), [1, 2]], lambda x: x[1, 2]),
    Move("GATHER_ND", [(2, 3, 4), NO_INDICES], lambda x: x[:0, 0]),
    Move("SCATTER_ND", [TUPLES, (2, 2, 4), [2, 3, 4]], scattered((2, 3, 4), TUPLES)),
    Move("SCATTER_ND", [NO_INDICES, (0,), [2, 3]], scattered((2, 3), NO_INDICES)),
    Move("SPARSE_TO_DENSE", [TUPLES[0], (2,), [2, 3]], scattered((2, 3), TUPLES[0])),
    Move("SPARSE_TO_DENSE", [[3, 1], (), [5]], scattered(5, [[3], [1]])),
    Move("ONE_HOT", [[[0, 2], [-1, 3]], 3, (), ()], one_hot([[0, 2], [-1, 3]], 3, 1), {"axis": 1}),
    Move("ONE_HOT", [1, [4], (), ()], one_hot(1, 4, -1)),
    Move("FILL", [(), [3, 7]], lambda x: np.tile(x, (3, 7))),
    Move("FILL", [(1,), [2, 0]], lambda x: np.tile(x, (2, 0))),
]  # fmt: skip

each_move = pytest.mark.parametrize("move", MOVES, ids=lambda move: move.op)


@each_move
def test_moves_elements_of_any_type(device, rng, move):
    for i, dtype in enumerate(ALL_TYPES):
        data = move.draw(rng, dtype)
        move.check(device, map(Operand, data), move.results(data), INDEX_TYPES[i % 2])


@each_move
def test_folds_constants(device, rng, move):
    data = move.draw(rng, "float32")
    move.check(device, map(const, data), move.results(data))


@each_move
@pytest.mark.parametrize("dtype", QUANTIZED_TYPES)
def test_keeps_quantized_values_under_one_scale(device, rng, move, dtype):
    like = quantize([-1, 3], dtype)
    data = [like.holding(x) for x in move.draw(rng, "float32")]
    move.check(device, data, [like.holding(y) for y in move.results([x.real for x in data])])


@each_move
def test_requantizes_to_the_outputs_scales(device, rng, move):
    def by_channel(x):
        return quantize(x, "int8", -1 if x.ndim and x.size and move.layout != "NCHW" else None)

    data = [by_channel(x) for x in move.draw(rng, "float32")]
    expected = [by_channel(y * 0.8).holding(y) for y in move.results([x.real for x in data])]
    move.check(device, data, expected, tolerance=1)


@each_move
def test_survives_wild_values(device, rng, move):
    data = move.draw(rng, "float32")
    inputs = move.operands(map(Operand, data), "int64")
    check_wild_values(device, move.op, inputs, move.results(data), **move.parameters)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_scatter_sums_repeated_indices(device, rng, dtype):
    indices = [[2], [0], [2]]
    updates = random(rng, dtype, 3, 4)
    expected = scattered((3, 4), indices, np.add)(updates)
    check_op(device, "SCATTER_ND", [const(indices), updates, const([3, 4])], expected)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_constants_are_converted_to_the_type(device, rng, dtype):
    value = np.array(2.75).astype(dtype)
    x = random(rng, dtype, 2, 3)
    expected = np.pad(x, MARGINS, constant_values=value)
    check_op(device, "PAD", [x, const(MARGINS)], expected, constant_value=2.75)
    check_op(device, "CONSTANT_OF_SHAPE", [const([2, 3])], np.full((2, 3), value), value=2.75)


def test_pad_value_is_a_real_number(device, rng):
    x = quantize(rng.uniform(-1, 3, (2, 3)), "uint8")
    expected = x.holding(np.pad(x.real, MARGINS, constant_values=0.5))
    check_op(device, "PAD", [x, const(MARGINS)], expected, constant_value=0.5)


@pytest.mark.parametrize("dtype", INDEX_TYPES)
@pytest.mark.parametrize("shape", [(2, 1, 3), (0, 4), ()])
def test_shape_and_rank(device, shape, dtype):
    x = np.zeros(shape, np.float16)
    check_op(device, "SHAPE", [x], np.array(shape, dtype))
    check_op(device, "RANK", [x], np.array(len(shape), dtype))
    check_op(device, "RANK", [x], np.array([len(shape)], np.float32))


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "float16", "float64"])
@pytest.mark.parametrize(("start", "limit", "delta"), [(0, 7, 1), (9, -5, -4), (3, 3, 1)])
def test_range(device, dtype, start, limit, delta):
    expected = np.arange(start, limit, delta, dtype)
    check_op(device, "RANGE", [np.int32([0])], expected, start=start, limit=limit, delta=delta)


def run_once(device, op, inputs, outputs, **parameters) -> list[Array]:
    model, feeds = one_op_model(op, inputs, outputs, **parameters)
    return ohnn.Session(model, device).run(*feeds)


@pytest.mark.parametrize("index", [3, -4, 2**63 - 1, -(2**63)])
def test_an_index_out_of_range_fails_the_run(device, index):
    x, one, at = np.ones(3), np.ones(1), np.array([[index]])
    for op, inputs, output in [
        ("GATHER", [x, at[0], const(0)], one),
        ("GATHER_ND", [x, at], one),
        ("SCATTER_ND", [at, one, const([3])], x),
        ("SPARSE_TO_DENSE", [at, one, const([3])], x),
    ]:
        with pytest.raises(ohnn.Error, match=rf"RunSync.*\(node 0\).*found {index}"):
            run_once(device, op, inputs, [output])


def test_a_fed_shape_must_agree_with_the_declared_output(device):
    with pytest.raises(ohnn.Error, match=r"RunSync.*expected shape \[3, 2\], found \[2, 3\]"):
        run_once(device, "RESHAPE", [np.ones(6), np.array([3, 2])], [np.ones((2, 3))])


def test_one_executor_follows_changing_shape_inputs(device, rng):
    model = ohnn.Model()
    x, multiples = model.tensor("float32", [-1, -1]), model.tensor("int32", [2])
    y = model.tensor("float32", [-1, -1])
    model.add("TILE", [x, multiples], [y])
    with ohnn.Session(model.finish([x, multiples], [y]), device) as session:
        for shape, counts in [((2, 3), (1, 2)), ((2, 3), (3, 1)), ((1, 0), (2, 2))] * 2:
            value = random(rng, "float32", *shape)
            (result,) = session.run(value, np.int32(counts))
            np.testing.assert_array_equal(result, np.tile(value, counts), strict=True)


def test_assert_passes_its_data_on(device, rng):
    data = random(rng, "int64", 2, 3)
    check_op(device, "ASSERT", [np.True_, data], data)
    check_op(device, "ASSERT", [data, np.array([True])], data)
    check_op(device, "ASSERT", [np.True_, data], np.ones(1, np.float16))


def test_assert_fails_a_run_even_if_nothing_reads_it(device):
    model = ohnn.Model()
    condition, x = model.tensor("bool", [1]), model.tensor("int32", [3])
    unread, y = model.tensor("int32", [3]), model.tensor("int32", [1, 3])
    model.add("ASSERT", [condition, x], [unread], summarize=2)
    model.add("UNSQUEEZE", [x], [y], axis=0)
    with ohnn.Session(model.finish([condition, x], [y]), device) as session:
        with pytest.raises(ohnn.Error, match=r"Assert \(node 0\).*starts with 7, 8$") as failure:
            session.run([False], np.int32([7, 8, 9]))
        assert failure.value.code == ohnn.ENUMS["FAILED"]
        assert session.run([True], np.int32([7, 8, 9]))[0].tolist() == [[7, 8, 9]]
