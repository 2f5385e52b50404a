"""Corners of ONNX's operators, and of the extensions behind them, that onnx's tests leave out."""

import numpy as np
import pytest
from ohnn import Error
from onnx_text import check_against_onnxruntime, load

TYPE_NAMES = {"float32": "float", "float64": "double"}
CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def run(device, nodes, result_type=None, **inputs):
    """Gives `y`, from inputs whose extents are known only at run time."""
    arrays = {name: np.asarray(value) for name, value in inputs.items()}

    def declare(name, dtype, rank):
        dims = f"[{', '.join('?' * rank)}]" if rank else ""
        return f"{TYPE_NAMES.get(dtype.name, dtype.name)}{dims} {name}"

    fed = ", ".join(declare(name, array.dtype, array.ndim) for name, array in arrays.items())
    dtype = np.dtype(result_type or next(iter(arrays.values())).dtype)
    result = f"{TYPE_NAMES.get(dtype.name, dtype.name)}[] y"
    with load(f"({fed}) => ({result}) {{ {nodes} }}", device) as session:
        return session.run(*arrays.values())[0]


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
@pytest.mark.parametrize("pads", [[0, 1, 2, 1, 0, 3], [3, 7, 9, 4, 0, 11], [0, -1, 2, 0, 3, -1]])
def test_pad_crops_first_and_may_exceed_the_extent(device, mode, pads):
    pairs = np.reshape(pads, (2, 3)).T
    kept = tuple(slice(-min(before, 0), min(after, 0) or None) for before, after in pairs)
    expected = np.pad(CUBE[kept], np.maximum(pairs, 0), mode)
    actual = run(device, f'y = Pad<mode="{mode}">(x, p)', x=CUBE, p=pads)
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_pad_keeps_a_value_that_no_float_holds(device):
    big = 2**60 + 1
    nodes = (
        f"""p = Constant<value_ints=[1, 0]>() v = Constant<value_int={big}>() y = Pad(x, p, v)"""
    )
    assert run(device, nodes, x=[7]).tolist() == [big, 7]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64])
def test_the_least_and_greatest_integers_keep_their_order(device, dtype):
    info = np.iinfo(dtype)
    x = np.array([5, info.min, info.max, info.min, 1], dtype)
    assert run(device, "y = ArgMin(x)", np.int64, x=x) == [1]
    assert run(device, "y = ArgMin<select_last_index=1>(x)", np.int64, x=x) == [3]
    smallest = run(device, "y, i = TopK<largest=0>(x, k)", x=x, k=[5])
    np.testing.assert_array_equal(smallest, np.sort(x), strict=True)
    np.testing.assert_array_equal(run(device, "y = BitwiseNot(x)", x=x), ~x, strict=True)


def test_shifts_past_the_width_give_zero(device):
    x, by = np.full(4, 0x81, np.uint8), np.array([1, 7, 8, 200], np.uint8)
    assert run(device, 'y = BitShift<direction="LEFT">(x, b)', x=x, b=by).tolist() == [2, 128, 0, 0]
    assert run(device, 'y = BitShift<direction="RIGHT">(x, b)', x=x, b=by).tolist() == [64, 1, 0, 0]


def test_exponentials_do_not_overflow_or_cancel(device):
    x = np.array([-np.inf, -200, -1e-10, 200, np.inf], np.float32)
    np.testing.assert_allclose(run(device, "y = Softplus(x)", x=x), np.logaddexp(0, x), 1e-6)
    np.testing.assert_allclose(run(device, "y = Elu(x)", x=x), [-1, -1, -1e-10, 200, np.inf], 1e-6)
    pairs = np.stack([x, x], axis=1)
    nodes = "a = Constant<value_ints=[1]>() y = ReduceLogSumExp<keepdims=0>(x, a)"
    np.testing.assert_allclose(run(device, nodes, x=pairs), np.logaddexp(x, x), 1e-6)


@pytest.mark.parametrize(
    ("nodes", "value", "count", "expected"),
    [
        ("y = Mean(x, x)", 60000, 1, 60000),
        ("n = Neg(x) y = Sum(x, x, n)", 60000, 1, 60000),
        ("y = ReduceLogSum(x)", 60000, 2, np.log(120000)),
        ("y = ReduceLogSumExp(x)", 0, 70000, np.log(70000)),
        ("y = Gemm<alpha=0.01, transB=1>(x, x)", 300, 2, 1800),
        ("y = Gemm<alpha=1e-8, transB=1>(x, x)", 300, 2, 0.0018),
        ("y = Gemm<beta=-255.0, transB=1>(x, x, x)", 300, 1, 13500),
    ],
)
def test_float16_need_hold_only_the_result(device, nodes, value, count, expected):
    actual = run(device, nodes, x=np.full((1, count), value, np.float16))
    np.testing.assert_allclose(actual, np.float16([[expected]]), 1e-3, strict=True)


@pytest.mark.parametrize(
    ("base", "exponent", "expected"),
    [
        (np.float16([-1, 2]), np.float32([2049, 10.003]), [-1, 2**10.003]),
        (np.float32([-1, -2]), np.int64([2**24 + 1, 3]), [-1, -8]),
        (np.int32([0, -2]), np.int64([2**32, 3]), [0, -8]),
    ],
)
def test_an_exponent_is_not_rounded_to_the_type_of_its_base(device, base, exponent, expected):
    actual = run(device, "y = Pow(x, e)", x=base, e=exponent)
    np.testing.assert_array_equal(actual, np.array(expected, base.dtype), strict=True)


@pytest.mark.parametrize(
    ("start", "limit", "delta"), [(0, 0, 1), (5, 0, 1), (5, -4, -3), (2**62, 2**62 + 3, 2)]
)
def test_range_of_integers_is_exact(device, start, limit, delta):
    actual = run(device, "y = Range(a, b, c)", a=start, b=limit, c=delta)
    assert actual.tolist() == list(range(start, limit, delta))


def test_gather_nd_with_batches_and_negative_indices(device, rng):
    text = """(float[B, N, 4] x, int64[B, M, K] i) => (float[] y) {
        y = GatherND<batch_dims=1>(x, i)
    }"""
    runs = [[CUBE, rng.integers(-3, 3, (2, 5, length))] for length in (1, 2)]
    check_against_onnxruntime(text, device, *runs)


@pytest.mark.parametrize("values", [[], [np.nan, 1, -0.0, np.nan, 0, 1], [2**63 - 1, 2**63 - 2]])
def test_unique_counts_like_numpy(device, values):
    counts = run(device, "a, b, c, y = Unique(x)", np.int64, x=values)
    np.testing.assert_array_equal(counts, np.unique(values, return_counts=True)[1], strict=True)


def test_old_hardmax_flattens_its_input(device, rng):
    text = "(float[N, 3, 4] x) => (float[N, 3, 4] y) { y = Hardmax(x) }"
    check_against_onnxruntime(text, device, [rng.random((2, 3, 4))], opset=11)


@pytest.mark.parametrize(
    ("nodes", "operand", "message"),
    [
        ("y = GatherElements(x, i)", [[[2]]], r"indices in \[-2, 1\], found 2"),
        ("y = GatherElements(x, i)", [[[0] * 5]], "at most 4 on axis 2"),
        ("u = Cast<to=1>(i) y = ScatterElements(x, i, u)", [[[-3]]], "found -3"),
        ("y = ScatterND(x, i, x)", [[0], [2]], r"indices in \[-2, 1\], found 2"),
        ("y = ScatterND(x, i, x)", [[0]], r"expected shape \[1, 3, 4\]"),
        ("y = GatherND(x, i)", [[-3]], r"indices in \[0, 1\]"),
        ("y = CumSum(x, i)", 3, r"'axis': expected a value in \[-3, 2\]"),
        ("y = Squeeze(x, i)", [1], "extent 1 on axis 1"),
        ("y = Unsqueeze(x, i)", [1, -4], "distinct axes"),
        ("y = Pad(x, i)", [1, 1], "expected 6 values"),
        ('y = Pad<mode="edge">(x, i)', [-2, 0, 0, 1, 0, 0], "leave an element of axis 0"),
        ("r = Range(i, i, i) y = Cast<to=1>(r)", 0, "a step other than 0"),
    ],
)
def test_a_bad_value_fails_the_run(device, nodes, operand, message):
    with pytest.raises(Error, match=message):
        run(device, nodes, x=CUBE, i=operand)
