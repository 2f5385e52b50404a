"""The shapes and patterns that `cpu` has methods of its own for, against ONNX Runtime."""

from pathlib import Path

import numpy as np
import pytest
from ohnn import Error, Session
from simd import simd_target  # noqa: F401
from tuned import build, check, kernels, normal, on_each_target, profile

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@on_each_target
@pytest.mark.parametrize("width", [2, 7, 24, 300])
def test_many_lines_of_a_norm(rng, width):
    text = f"""(float[1100, {width}] x) => (float[] y, float[] z) {{
        y = Softmax(x)
        z = LayerNormalization<epsilon=0.01>(x, gamma, beta)
    }}"""
    data = build(text, gamma=normal(rng, width), beta=normal(rng, width))
    check(data, 9 * normal(rng, 1100, width))


@on_each_target
@pytest.mark.parametrize("rows", [1, 2, 13])
def test_deep_integer_products_with_zero_points(rng, rows):
    text = f"""(uint8[{rows}, 1023] x, uint8 x_zero) => (int32[] y) {{
        y = MatMulInteger(x, w, x_zero, zero)
    }}"""
    zero = rng.integers(120, 136, 150, np.uint8)
    codes = np.uint8(np.clip(rng.normal(zero, 16, (1023, 150)), 0, 255))
    codes[4:6, 100] = 255
    x = rng.integers(0, 256, (rows, 1023), np.uint8)
    with Session(build(text, w=codes, zero=zero), "cpu") as session:
        (found,) = session.run(x, np.array(9, np.uint8))
    np.testing.assert_array_equal(found, (np.int64(x) - 9) @ (np.int64(codes) - zero))


@pytest.mark.parametrize("length", [1, 2, 15, 20, 98, 400, 512])
@pytest.mark.parametrize("parts", [1, 2])
def test_spectra(rng, length, parts):
    text = f"""(float[3, 300, 3, {parts}] x) => (float[] y)
        <int64 length = {{{length}}}, int64 axis = {{1}}> {{ y = DFT(x, length, axis) }}"""
    x = normal(rng, 3, 300, 3, parts)
    expected = np.fft.fft(np.float64(x) @ np.array([1, 1j])[:parts], length, 1)
    with Session(data := build(text), "cpu") as session:
        (found,) = session.run(x)
    np.testing.assert_allclose(found @ np.array([1, 1j]), expected, 2e-7)
    assert kernels(data) == {"fourier"}


@on_each_target
def test_a_run_of_elementwise_operators_on_transposed_data(rng):
    text = """(float[3, 700, 21] x, float[3, 21, 700] other) => (float[] y, float[] c, float[] z) {
        t = Transpose<perm=[0, 2, 1]>(x)
        a = Mul(t, alpha)
        b = Sin(a)
        c = Mul(b, b)
        d = Div(c, alpha)
        y = Add(t, d)
        z = Max(y, other)
    }"""
    data = build(text, alpha=np.float32(rng.uniform(1, 2, (21, 1))))
    check(data, normal(rng, 3, 700, 21), normal(rng, 3, 21, 700))
    assert "formula" in kernels(data)


LOOP = """(float[7, 2, 130] x, float[2, 140] first) => (float[] last, float[] same, float[] all)
        <int64 trips = {{{trips}}}> {{
    last, unused, same, all = Loop(trips, , first, w, r) <body = step (
            int64 i, bool on, float[] h, float[] own_w, float[] own_r)
            => (bool on, float[] next, float[] own_w, float[] kept_r, float[] slice) {{
        row = Gather(x, i)
        a = MatMul(row, own_w)
        b = MatMul(h, own_r)
        c = Add(a, b)
        next = Tanh(c)
        kept_r = Identity(own_r)
        slice = Identity(next)
    }}>
}}"""


@pytest.mark.parametrize("trips", [1, 4, 7])
def test_a_loop_that_carries_its_weights(rng, trips):
    weights = {"w": normal(rng, 130, 140) / 12, "r": normal(rng, 140, 140) / 12}
    data = build(LOOP.format(trips=trips), **weights)
    check(data, normal(rng, 7, 2, 130), normal(rng, 2, 140))
    products = [
        (n["kernel"], n["shape"], n["calls"]) for n in profile(data) if "gemm" in n["kernel"]
    ]
    assert sorted(products) == [("gemm", [2, 140], trips), ("gemm", [7, 2, 140], 1)]


@on_each_target
@pytest.mark.parametrize(
    "power", [-8, -7.9, -1, -0.75, -0.5, 0, 1e-3, 0.3, 0.5, 1, 1.5, 3, 4.4, 7, 7.9]
)
def test_powers(rng, power):
    ends = [0, -0.0, 1, -1, -2.5, 1e-45, 1e-39, 3.4e38, np.inf, -np.inf, np.nan]
    x = np.float32([*ends, *np.exp(rng.uniform(-88, 88, 3000)), *rng.uniform(0, 9, 3000)])
    data = build("(float[6011] x) => (float[] y) { y = Pow(x, p) }", p=np.float32(power))
    with np.errstate(all="ignore"), Session(data, "cpu") as session:
        # One exponent for all would let NumPy take a square root, which -infinity tells apart.
        expected = np.float32(np.float64(x) ** np.full(len(x), np.float32(power), np.float64))
        np.testing.assert_allclose(session.run(x)[0], expected, 1e-6, 1e-38)


def test_each_power_has_its_own_exponent(rng):
    text = """(float[3, 40] x, float p) => (float[] y) <float q = {0.3}, float r = {1.7}> {
        a = Abs(x) b = Pow(a, q) c = Pow(a, r) d = Pow(a, p) y = Sum(b, c, d)
    }"""
    x = normal(rng, 3, 40)
    with Session(build(text), "cpu") as session:
        for p in (0.5, 2.5):
            expected = sum(abs(x) ** power for power in (0.3, 1.7, p))
            np.testing.assert_allclose(session.run(x, np.array(p, np.float32))[0], expected, 1e-5)
    assert "reference" not in kernels(build(text.replace("Pow(a, p)", "Pow(a, q)")))


@on_each_target
@pytest.mark.parametrize(("channels", "size"), [(96, 5), (3, 7), (21, 1)])
def test_local_response_norm(rng, channels, size):
    data = build(f"""(float[2, {channels}, 9, 11] x) => (float[] y) {{
        y = LRN<size={size}, alpha=0.3, beta=0.75, bias=2.0>(x)
    }}""")
    check(data, 5 * normal(rng, 2, channels, 9, 11))
    assert "lrn" in kernels(data)


@pytest.mark.parametrize("pool", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1, "])
@pytest.mark.parametrize(
    "window",
    [
        "kernel_shape=[3, 2, 3], strides=[2, 1, 2], pads=[1, 0, 2, 2, 1, 1]",
        "kernel_shape=[5, 1, 1], pads=[2, 0, 0, 2, 0, 0]",
        "kernel_shape=[2, 3, 2], strides=[2, 2, 2], ceil_mode=1",
        'kernel_shape=[2, 3, 4], strides=[1, 2, 3], auto_pad="SAME_LOWER"',
    ],
)
def test_pools_of_volumes(rng, pool, window):
    text = f"(float[2, 5, 7, 8, 9] x) => (float[] y) {{ y = {pool}{window}>(x) }}"
    for data in (build(text), build(text.replace("2, 5, 7, 8, 9", "n, 5, d, h, w"))):
        check(data, normal(rng, 2, 5, 7, 8, 9))
    assert "reference" not in kernels(build(text))


@on_each_target
@pytest.mark.parametrize("shape", [(16, 16), (3, 37, 50), (15, 70), (1100, 700)])
def test_transposes_of_bytes(rng, shape):
    text = f"(uint8{list(shape)} x) => (uint8[] y) {{ y = Transpose(x) }}"
    check(build(text), rng.integers(0, 256, shape, np.uint8), share=0)


@on_each_target
@pytest.mark.parametrize(("width", "k"), [(1, 1), (21, 1), (21, 21), (5000, 7), (5000, 300)])
@pytest.mark.parametrize("kind", ["normal", "ties", "rising", "special"])
def test_the_largest_elements(rng, width, k, kind):
    special = np.float32([0, -0.0, np.inf, -np.inf, np.nan, -1])
    x = {
        "normal": normal(rng, 6, width) - 9,
        "ties": np.rint(normal(rng, 6, width)),
        "rising": np.sort(normal(rng, 6, width)),
        # Each row has one kind more than the last.
        "special": np.stack([rng.choice(special[: n + 1], width) for n in range(6)]),
    }[kind]
    data = build(f"""(float[6, {width}] x) => (int64[] first, float[] values, int64[] places)
        <int64[1] k = {{{k}}}> {{
            t = Transpose(x) first = ArgMax<axis=0, keepdims=0>(t) values, places = TopK(x, k)
        }}""")
    order = np.lexsort((-np.nan_to_num(np.float64(x)), ~np.isnan(x)))[:, :k]
    with Session(data, "cpu") as session:
        first, values, places = session.run(x)
    np.testing.assert_array_equal(first, order[:, 0])
    np.testing.assert_array_equal(places, order)
    np.testing.assert_array_equal(values, np.take_along_axis(x, order, 1))


def test_running_sums_down_many_columns(rng):
    text = "(float[2, 50, 37] x) => (float[] y) <int64 axis = {1}> { y = CumSum(x, axis) }"
    check(build(text), normal(rng, 2, 50, 37))


@pytest.mark.parametrize(("cell", "gates"), [("LSTM", 4), ("GRU", 3)])
def test_threads_share_the_steps_of_one_large_sequence(rng, cell, gates):
    text = f"(float[5, 1, 8] x) => (float[] y) {{ y = {cell}<hidden_size=530>(x, w, r) }}"
    weights = {"w": normal(rng, 1, gates * 530, 8), "r": normal(rng, 1, gates * 530, 530) / 30}
    check(build(text, **weights), normal(rng, 5, 1, 8))


@on_each_target
@pytest.mark.parametrize(("cell", "gates"), [("LSTM", 4), ("GRU", 3), ("RNN", 1)])
@pytest.mark.parametrize(
    ("batch", "units", "direction"), [(1, 531, "forward"), (15, 190, "bidirectional")]
)
@pytest.mark.parametrize("codes", ["signed", "shifted", "one too many"])
def test_recurrent_weights_that_were_bytes(rng, cell, gates, batch, units, direction, codes):
    sides = 2 if direction == "bidirectional" else 1
    shape = (sides, gates * units, units)
    steps = rng.integers(-128, 128, shape)
    if codes == "shifted":
        steps += rng.integers(-127, 128, (*shape[:2], 1))
    steps[0, 3], steps[0, 4] = 0, -5
    steps[-1, 5] = 0
    steps[-1, 5, :3] = -128, 1, 128 if codes == "one too many" else 127
    scales = np.float32(rng.uniform(1e-4, 4e-4, (*shape[:2], 1)))
    text = f"""(float[4, {batch}, 8] x, float[{sides}, {batch}, {units}] h) => (float[] y) {{
        y = {cell}<hidden_size={units}, direction="{direction}">(x, w, r, b, "", h)
    }}"""
    weights = {"w": normal(rng, *shape[:2], 8), "b": normal(rng, sides, 2 * gates * units)}
    data = build(text, r=np.float32(steps) * scales, **weights)
    x, h = normal(rng, 4, batch, 8), normal(rng, sides, batch, units)
    check(data, x, h)
    h[0, 0, 7] = np.nan
    with Session(data, "cpu") as session:
        assert np.isnan(session.run(x, h)[0][0, 0, 0]).all()
    if "_vnni" in Path("/proc/cpuinfo").read_text():
        assert ("stepped recurrence" in kernels(data)) == (codes != "one too many")


def test_gather_elements_names_a_wrong_index():
    text = "(float[2, 3] x, int64[2, 2] i) => (float[] y) { y = GatherElements<axis=1>(x, i) }"
    x = np.float32([[1, 2, 3], [4, 5, 6]])
    with Session(build(text), "cpu") as session:
        assert session.run(x, np.array([[2, -3], [-1, 1]]))[0].tolist() == [[3, 1], [6, 5]]
        with pytest.raises(Error, match=r"GatherElements.*found 3"):
            session.run(x, np.array([[0, 0], [3, 0]]))


@on_each_target
@pytest.mark.parametrize("corners", [0, 1])
@pytest.mark.parametrize("padding", ["zeros", "border"])
def test_grid_sample(rng, padding, corners):
    text = f"""(float[2, 19, 5, 7] x, float[2, 30, 40, 2] grid) => (float[] y) {{
        y = GridSample<padding_mode="{padding}", align_corners={corners}>(x, grid)
    }}"""
    grid = normal(rng, 2, 30, 40, 2)
    grid[0, 0, :5] = [[-1, -1], [1, 1], [0, 1], [1e6, 0], [-1.2, -1e6]]
    check(build(text), normal(rng, 2, 19, 5, 7), grid)
    assert "grid sample" in kernels(build(text))
