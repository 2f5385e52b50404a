"""The shapes and patterns that `cpu` has methods of its own for, against ONNX Runtime."""

from pathlib import Path

import numpy as np
import pytest
from command import report
from ohnn import Error, Session
from onnx import numpy_helper
from onnx_text import open_in_onnxruntime, parse
from simd import simd_target  # noqa: F401

pytestmark = pytest.mark.usefixtures("in_empty_folder")
on_each_target = pytest.mark.usefixtures("simd_target")


def build(text, **weights):
    model = parse(text)
    model.graph.initializer.extend(map(numpy_helper.from_array, weights.values(), weights))
    return model.SerializeToString()


def check(data, *inputs, share=1e-5):
    """On one thread and on three, which must give the same bits."""
    oracle = open_in_onnxruntime(data, False)
    expected = oracle.run(
        None, dict(zip((x.name for x in oracle.get_inputs()), inputs, strict=True))
    )
    with Session(data, "cpu", threads=1) as one, Session(data, "cpu", threads=3) as three:
        for found, again, wanted in zip(
            one.run(*inputs), three.run(*inputs), expected, strict=True
        ):
            most = abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(found, wanted, 0, share * most, strict=True)
            np.testing.assert_array_equal(found, again)


def profile(data):
    Path("model.onnx").write_bytes(data)
    return report("bench", "model.onnx", "--runs", 1, "--profile")["profile"]["nodes"]


def kernels(data):
    return {node["kernel"] for node in profile(data)}


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


@on_each_target
@pytest.mark.parametrize(("group", "channels"), [(1, 19), (2, 22), (4, 36), (8, 40)])
@pytest.mark.parametrize(
    ("side", "stride", "dilation"), [(3, 1, 1), (3, 2, 1), (5, 1, 2), (3, 1, 12), (2, 2, 3)]
)
def test_narrow_groups(rng, group, channels, side, stride, dilation):
    pad = dilation * (side // 2)
    text = f"""(float[2, {channels}, 9, 17] x, float[] shift) => (float[] y) {{
        a = Conv<group={channels // group}, pads=[{pad}, {pad + 1}, {pad}, {pad}],
                 strides=[{stride}, {stride}], dilations=[{dilation}, {dilation}]>(x, w, b)
        y = Add(a, shift)
    }}"""
    data = build(text, w=normal(rng, channels, group, side, side), b=normal(rng, channels))
    x = normal(rng, 2, channels, 9, 17)
    x[1, channels - 3, 4, 5] = np.nan  # It must stay in its group.
    feeds = {"x": x, "shift": np.zeros(1, np.float32)}
    (plain,) = open_in_onnxruntime(data, False).run(None, feeds)
    check(data, x, normal(rng, *plain.shape))


@on_each_target
@pytest.mark.parametrize(
    ("channels", "filters", "group"), [(9, 18, 9), (5, 15, 5), (3, 24, 3), (37, 1, 1), (130, 3, 1)]
)
def test_few_filters_for_each_group(rng, channels, filters, group):
    text = f"""(float[2, {channels}, 9, 17] x, float[2, {filters}, 5, 9] shift) => (float[] y) {{
        a = Conv<group={group}, pads=[1, 1, 1, 1], strides=[2, 2]>(x, w, b)
        c = Add(a, shift)
        y = Relu(c)
    }}"""
    data = build(text, w=normal(rng, filters, channels // group, 3, 3), b=normal(rng, filters))
    check(data, normal(rng, 2, channels, 9, 17), normal(rng, 2, filters, 5, 9))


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
def test_blocks_of_large_images(rng):
    text = """(float[2, 3, 260, 300] x) => (float[] y, float[] z) {
        a = Conv<pads=[1, 1, 1, 1], strides=[2, 2]>(x, stem)
        b = Conv(a, expand)
        c = HardSwish(b)
        d = Conv<pads=[1, 1, 1, 1], group=72>(c, depthwise)
        e = Conv(d, project)
        f = Add(e, a)
        g = Conv(f, expand)
        h = Relu(g)
        y = Conv(h, project)
        z = Conv<pads=[0, 0, 1, 1]>(y, square)
    }"""
    shapes = {"stem": (40, 3, 3, 3), "expand": (72, 40, 1, 1), "depthwise": (72, 1, 3, 3)}
    shapes |= {"project": (40, 72, 1, 1), "square": (5, 40, 2, 2)}
    data = build(text, **{name: normal(rng, *shape) for name, shape in shapes.items()})
    check(data, normal(rng, 2, 3, 260, 300))
    assert {"separable conv", "patched conv"} <= kernels(data)


@on_each_target
def test_pointwise_layers_and_a_long_signal(rng):
    text = """(float[1, 24, 1, 40000] x) => (float[] y) {
        a = Conv<pads=[0, 9, 0, 9], dilations=[1, 3]>(x, wide)
        b = Conv(a, up)
        c = Sigmoid(b)
        d = Conv(c, down)
        y = Add(d, a)
    }"""
    shapes = {"wide": (20, 24, 1, 7), "up": (50, 20, 1, 1), "down": (20, 50, 1, 1)}
    data = build(text, **{name: normal(rng, *shape) / 4 for name, shape in shapes.items()})
    check(data, normal(rng, 1, 24, 1, 40000))
    assert {"patched conv", "pointwise convs"} <= kernels(data)


@on_each_target
@pytest.mark.parametrize("group", [1, 6, 18])
@pytest.mark.parametrize("zero", [0, 117, 128])
@pytest.mark.parametrize("ending", ["sums", "scaled", "biased"])
def test_conv_integer(rng, group, zero, ending):
    rest = {
        "sums": "y = Cast<to=11>(a)",
        "scaled": "c = Cast<to=1>(a) d = Mul(c, scale) y = Cast<to=11>(d)",
        "biased": "b = Add(a, bias) c = Cast<to=1>(b) d = Mul(c, scale) y = Cast<to=11>(d)",
    }
    text = f"""(uint8[2, 18, 7, 9] x, uint8 x_zero) => (double[] y) <float scale = {{0.25}}> {{
        a = ConvInteger<pads=[1, 1, 1, 1], group={group}>(x, w, x_zero, zero)
        {rest[ending]}
    }}"""
    codes = np.uint8(np.clip(rng.normal(zero, 20, (18, 18 // group, 3, 3)), 0, 255))
    codes.flat[:4] = 255, 255, 0, 0
    bias = rng.integers(-1000, 1000, (18, 1, 1), np.int32)
    data = build(text, w=codes, zero=np.array(zero, np.uint8), bias=bias)
    check(data, rng.integers(0, 256, (2, 18, 7, 9), np.uint8), np.array(200, np.uint8), share=0)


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


@pytest.mark.parametrize("others", [0, 1])
def test_subnormal_weights_count_unless_others_dwarf_them(others):
    text = "(float[1, 2, 1, 1] x) => (float[] y) { y = Conv(x, w) }"
    weights = np.float32([2.0**-130, others]).reshape(1, 2, 1, 1)
    with Session(build(text, w=weights), "cpu") as session:
        (found,) = session.run(np.float32([2.0**30, 0]).reshape(1, 2, 1, 1))
    assert found.item() == (0 if others else 2.0**-100)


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
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "attributes"),
    [
        ((2, 6, 5, 6, 7), (9, 6, 3, 2, 3), "pads=[2, 0, 1, 1, 1, 1], strides=[2, 1, 1]"),
        ((1, 4, 4, 5, 5), (8, 2, 2, 3, 3), "group=2, dilations=[2, 1, 1]"),
        ((2, 19, 9, 8), (38, 1, 3, 3), "group=19, pads=[1, 1, 1, 1]"),
    ],
)
def test_conv_integer_of_volumes_and_with_two_filters_a_channel(rng, x_shape, w_shape, attributes):
    text = f"""(uint8{list(x_shape)} x, uint8 x_zero) => (int32[] y) <uint8 zero = {{117}}> {{
        y = ConvInteger<{attributes}>(x, w, x_zero, zero)
    }}"""
    data = build(text, w=rng.integers(0, 256, w_shape, np.uint8))
    check(data, rng.integers(0, 256, x_shape, np.uint8), np.array(200, np.uint8), share=0)


@on_each_target
@pytest.mark.parametrize(("channels", "dilation"), [(800, 6), (300, 9), (800, 30)])
def test_a_dilated_convolution_skips_its_padding(rng, channels, dilation):
    shape = (2, channels, 14, 19)
    text = f"""(float{list(shape)} x) => (float[] y) {{
        c = Conv<dilations={[dilation] * 2}, pads={[dilation] * 2 + [dilation + 7] * 2}>(x, w, b)
        y = Tanh(c)
    }}"""
    data = build(text, w=normal(rng, 5, channels, 3, 3) / 100, b=normal(rng, 5))
    check(data, normal(rng, *shape))


@on_each_target
@pytest.mark.parametrize("group", [1, 21])
@pytest.mark.parametrize(
    ("image", "kernel", "strides"), [((7, 9), (4, 3), [2, 2]), ((1, 900), (1, 13), [1, 3])]
)
def test_transposed_convolutions_of_images_and_long_lines(rng, group, image, kernel, strides):
    text = f"""(float{[1, 21, *image]} x) => (float[] y) {{
        c = ConvTranspose<group={group}, strides={strides}, pads=[0, 2, 0, 1]>(x, w, b)
        s = Sin(c) d = ConvTranspose<group={group}, strides={strides}, pads=[0, 2, 0, 1]>(x, w)
        a = Add(d, s) y = Relu(a)
    }}"""
    data = build(text, w=normal(rng, 21, 21 // group, *kernel), b=normal(rng, 21))
    check(data, normal(rng, 1, 21, *image))


@on_each_target
@pytest.mark.parametrize("width", [1, 2, 9, 13, 31])
def test_wide_depthwise_filters(rng, width):
    text = f"""(float[1, 19, 3, 40] x) => (float[] y) {{
        y = Conv<group=19, pads=[1, {width // 2}, 0, {width}]>(x, w)
    }}"""
    check(build(text, w=normal(rng, 19, 1, 2, width)), normal(rng, 1, 19, 3, 40))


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


@on_each_target
def test_a_long_filter_sums_its_taps_in_order():
    """As other runtimes do: the logarithm of a filter bank's quiet bands shows any other order."""
    taps = np.zeros((1, 1, 256), np.float32)
    taps[0, 0, [0, 1, 16, 255]] = 2**30, 1, -(2**30), 3
    data = build("(float[1, 1, 999] x) => (float[] y) { y = Conv<strides=[2]>(x, w) }", w=taps)
    with Session(data, "cpu") as session:
        assert (session.run(np.ones((1, 1, 999), np.float32))[0] == 3).all()


def test_gather_elements_names_a_wrong_index():
    text = "(float[2, 3] x, int64[2, 2] i) => (float[] y) { y = GatherElements<axis=1>(x, i) }"
    x = np.float32([[1, 2, 3], [4, 5, 6]])
    with Session(build(text), "cpu") as session:
        assert session.run(x, np.array([[2, -3], [-1, 1]]))[0].tolist() == [[3, 1], [6, 5]]
        with pytest.raises(Error, match=r"GatherElements.*found 3"):
            session.run(x, np.array([[0, 0], [3, 0]]))


@on_each_target
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "attributes"),
    [
        ((2, 130, 9, 13), (83, 130, 3, 3), "dilations=[4, 7], pads=[4, 7, 4, 7]"),
        ((1, 1000, 7, 6), (20, 1000, 3, 3), "dilations=[8, 3], pads=[8, 3, 8, 3]"),
        ((1, 256, 5, 21), (32, 128, 2, 5), "dilations=[3, 3], pads=[3, 6, 0, 9], group=2"),
        ((1, 128, 12, 12), (16, 128, 3, 3), "dilations=[6, 6], pads=[6, 6, 6, 6], strides=[2, 3]"),
    ],
)
def test_taps_in_the_padding_are_left_out(rng, x_shape, w_shape, attributes):
    text = f"""(float{list(x_shape)} x) => (float[] y) {{
        c = Conv<{attributes}>(x, w, b) y = Relu(c)
    }}"""
    data = build(text, w=normal(rng, *w_shape), b=normal(rng, w_shape[0]))
    check(data, normal(rng, *x_shape))
    assert "pad" not in kernels(data)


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


@pytest.mark.parametrize("attributes", ["strides=[1, 2]", "pads=[1, 0, 0, 2], strides=[6, 1]"])
def test_transposed_convolution_of_one_pixel(rng, attributes):
    text = f"(float[3, 10, 1, 1] x) => (float[] y) {{ y = ConvTranspose<{attributes}>(x, w, b) }}"
    check(build(text, w=normal(rng, 10, 20, 4, 5), b=normal(rng, 20)), normal(rng, 3, 10, 1, 1))


def test_a_quantised_volume_stays_in_bytes(rng):
    text = """(float[2, 5, 6, 7, 8] x) => (float[] y)
        <float s = {0.05}, uint8 z = {100}, float t = {0.5}, uint8 u = {30}> {
        q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z)
        f = DequantizeLinear<axis=0>(w, scales, zeros)
        c = Conv<pads=[2, 1, 0, 1, 1, 1], strides=[2, 1, 1]>(d, f)
        cq = QuantizeLinear(c, t, u) cd = DequantizeLinear(cq, t, u)
        p = MaxPool<kernel_shape=[2, 2, 3]>(cd)
        pq = QuantizeLinear(p, t, u) y = DequantizeLinear(pq, t, u)
    }"""
    weights = rng.integers(-127, 128, (9, 5, 3, 3, 2), np.int8)
    scales = np.float32(rng.uniform(0.01, 0.02, 9))
    data = build(text, w=weights, scales=scales, zeros=np.zeros(9, np.int8))
    x = normal(rng, 2, 5, 6, 7, 8)
    (expected,) = open_in_onnxruntime(data, False).run(None, {"x": x})
    for device in ("cpu", "reference"):
        with Session(data, device) as session:
            steps = abs(session.run(x)[0] - expected) / 0.5
        assert steps.max() <= 1 and steps.mean() < 0.01
    ran = [node["kernel"] for node in profile(data)]
    assert (ran.count("integer conv"), ran.count("quantize"), ran.count("dequantize")) == (1, 1, 1)
