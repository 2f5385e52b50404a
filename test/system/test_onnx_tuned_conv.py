"""The convolutions that `cpu` has methods of its own for, against ONNX Runtime."""

import numpy as np
import pytest
from ohnn import Session
from onnx_text import open_in_onnxruntime
from simd import simd_target  # noqa: F401
from tuned import build, check, kernels, normal, on_each_target, profile

pytestmark = pytest.mark.usefixtures("in_empty_folder")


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


@pytest.mark.parametrize("others", [0, 1])
def test_subnormal_weights_count_unless_others_dwarf_them(others):
    text = "(float[1, 2, 1, 1] x) => (float[] y) { y = Conv(x, w) }"
    weights = np.float32([2.0**-130, others]).reshape(1, 2, 1, 1)
    with Session(build(text, w=weights), "cpu") as session:
        (found,) = session.run(np.float32([2.0**30, 0]).reshape(1, 2, 1, 1))
    assert found.item() == (0 if others else 2.0**-100)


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
@pytest.mark.parametrize("width", [1, 2, 4, 5, 7, 8, 10, 12, 13, 31])
@pytest.mark.parametrize("length", [12, 40, 75])
def test_wide_depthwise_filters(rng, width, length):
    text = f"""(float[1, 19, 3, {length}] x) => (float[] y) {{
        y = Conv<group=19, pads=[1, {width // 2}, 0, {width}]>(x, w)
    }}"""
    check(build(text, w=normal(rng, 19, 1, 2, width)), normal(rng, 1, 19, 3, length))


@on_each_target
def test_a_long_filter_sums_its_taps_in_order():
    """As other runtimes do: the logarithm of a filter bank's quiet bands shows any other order."""
    taps = np.zeros((1, 1, 256), np.float32)
    taps[0, 0, [0, 1, 16, 255]] = 2**30, 1, -(2**30), 3
    data = build("(float[1, 1, 999] x) => (float[] y) { y = Conv<strides=[2]>(x, w) }", w=taps)
    with Session(data, "cpu") as session:
        assert (session.run(np.ones((1, 1, 999), np.float32))[0] == 3).all()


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


@on_each_target
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("height", [3, 4, 5, 6, 37])
@pytest.mark.parametrize("pads", [[0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 1, 1], [4, 9, 5, 3]])
def test_depthwise_rows_that_share_their_lines(rng, stride, height, pads):
    text = f"""(float[2, 19, {height}, 16] x) => (float[] y) {{
        a = Conv<group=19, pads={pads}, strides={[stride] * 2}>(x, w, b)
        y = Relu(a)
    }}"""
    x = normal(rng, 2, 19, height, 16)
    x[1, 17, 2, 7] = np.inf  # It must stay in its windows.
    check(build(text, w=normal(rng, 19, 1, 3, 3), b=normal(rng, 19)), x)


@on_each_target
@pytest.mark.parametrize(("channels", "group"), [(403, 1), (512, 1), (404, 2)])
@pytest.mark.parametrize(("image", "side"), [((7, 9), 3), ((7, 9), 5), ((41, 45), 3)])
def test_depthwise_layers_of_many_channels(rng, channels, group, image, side):
    text = f"""(float{[1, channels, *image]} x) => (float[] y) {{
        a = Conv<group={channels // group}, pads={[side // 2] * 4}>(x, w, b)
        c = Add(a, x)
        y = HardSwish(c)
    }}"""
    data = build(text, w=normal(rng, channels, group, side, side), b=normal(rng, channels))
    check(data, normal(rng, 1, channels, *image))


@on_each_target
@pytest.mark.parametrize(
    ("side", "stride", "dilation"),
    [(3, 1, 1), (3, 2, 1), (5, 1, 1), (5, 2, 1), (3, 1, 3), (2, 3, 1)],
)
def test_a_depthwise_layer_goes_round_its_ring_of_lines(rng, side, stride, dilation):
    text = f"""(float[3, 6, 101, 150] x) => (float[] y) {{
        a = Conv(x, expand)
        y = Conv<group=70, pads=[2, 1, 7, 0], strides={[stride] * 2},
                 dilations={[dilation] * 2}>(a, w)
    }}"""
    data = build(text, expand=normal(rng, 70, 6, 1, 1), w=normal(rng, 70, 1, side, side))
    check(data, normal(rng, 3, 6, 101, 150))
    assert "direct and depthwise conv" in kernels(data)


@on_each_target
@pytest.mark.parametrize("filters", [5, 8, 13, 16, 24, 35, 56, 65, 80, 88])
@pytest.mark.parametrize(
    ("channels", "side", "dilation", "group"), [(900, 1, 1, 1), (10, 4, 1, 2), (130, 3, 5, 1)]
)
def test_a_last_few_filters_in_pairs(rng, filters, channels, side, dilation, group):
    reach = (side - 1) * dilation
    text = f"""(float{[1, channels * group, 9, 11]} x, float{[1, filters * group, 9, 11]} shift)
               => (float[] y) {{
        a = Conv<group={group}, pads={[reach // 2] * 2 + [reach - reach // 2] * 2},
                 dilations={[dilation] * 2}>(x, w, b)
        c = Add(a, shift)
        y = Relu(c)
    }}"""
    filters *= group
    data = build(text, w=normal(rng, filters, channels, side, side), b=normal(rng, filters))
    check(data, normal(rng, 1, channels * group, 9, 11), normal(rng, 1, filters, 9, 11))


@on_each_target
@pytest.mark.parametrize(("channels", "filters"), [(70, 24), (71, 24), (800, 72), (64, 64), (9, 1)])
@pytest.mark.parametrize(("batch", "product"), [(1, "Mul(gate, x)"), (2, "Mul(x, gate)")])
def test_squeeze_and_excite(rng, channels, filters, batch, product):
    text = f"""(float{[batch, filters, 13, 15]} image) => (float[] y) {{
        x = Conv(image, expand)
        mean = GlobalAveragePool(x)
        most = GlobalMaxPool(x)
        both = Sub(mean, most)
        gate = Sigmoid(both)
        excited = {product}
        projected = Conv(excited, project, b)
        y = Add(projected, image)
    }}"""
    expand, project = normal(rng, channels, filters, 1, 1), normal(rng, filters, channels, 1, 1)
    data = build(text, expand=expand / 8, project=project, b=normal(rng, filters))
    check(data, normal(rng, batch, filters, 13, 15))
    assert "gated conv" in kernels(data)


def convolution_along_lines(rng, shape, filters, kernel, **attributes):
    """With a bias, an addend and an activation. Gives the model and its inputs."""
    listed = ", ".join(f"{name}={value}" for name, value in attributes.items())
    text = f"""(float{list(shape)} x, float[] shift) => (float[] y) {{
        a = Conv<{listed}>(x, w, b)
        c = Add(a, shift)
        y = LeakyRelu(c)
    }}"""
    weights = {"w": normal(rng, filters, shape[1], *kernel), "b": normal(rng, filters)}
    x = normal(rng, *shape)
    feeds = {"x": x, "shift": np.zeros(1, np.float32)}
    (plain,) = open_in_onnxruntime(build(text, **weights), False).run(None, feeds)
    data = build(text.replace("[] shift", f"{list(plain.shape)} shift"), **weights)
    return data, x, normal(rng, *plain.shape)


@on_each_target
@pytest.mark.parametrize("taps", [2, 3, 4, 5, 6, 7, 9, 11])
@pytest.mark.parametrize(("length", "dilation"), [(2001, 1), (1999, 3), (9000, 211)])
def test_winograd_along_a_sequence(rng, taps, length, dilation):
    data, *inputs = convolution_along_lines(
        rng, (2, 98, length), 88, (taps,), dilations=[dilation], pads=[dilation + 1, 6]
    )
    check(data, *inputs)
    assert "winograd lines" in kernels(data)


@on_each_target
@pytest.mark.parametrize(
    ("shape", "kernel", "attributes"),
    [
        ((1, 201, 1, 170), (1, 5), {"pads": [0, 2, 0, 2]}),
        ((2, 70, 500, 1), (7, 1), {"pads": [3, 0, 1, 0]}),
        ((2, 64, 19, 45), (5, 5), {"pads": [2, 2, 6, 2], "strides": [2, 1]}),
        ((1, 80, 20, 63), (3, 3), {"pads": [2, 2, 2, 2], "dilations": [2, 2]}),
        ((1, 48, 11, 70), (4, 7), {"pads": [0, 3, 0, 0]}),
    ],
)
def test_winograd_along_the_lines_of_an_image(rng, shape, kernel, attributes):
    data, *inputs = convolution_along_lines(rng, shape, 133, kernel, **attributes)
    check(data, *inputs)
    assert "winograd lines" in kernels(data)


@on_each_target
@pytest.mark.parametrize("taps", [3, 5, 7])
@pytest.mark.parametrize("marker", [np.nan, np.inf, -3e38, 1e9])
def test_winograd_along_lines_keeps_markers_in_their_windows(rng, taps, marker):
    data, x, shift = convolution_along_lines(rng, (1, 64, 900), 64, (taps,), dilations=[2])
    feeds = {"x": x, "shift": shift}
    (clean,) = open_in_onnxruntime(data, False).run(None, feeds)
    places = np.arange(50, 850, 97)  # One in each place of a tile, and in both phases.
    x[0, 5, places] = marker
    is_reached = np.zeros(clean.shape[2], bool)
    is_reached[np.subtract.outer(places, 2 * np.arange(taps))] = True
    with Session(data, "cpu") as session:
        (found,) = session.run(x, shift)
    np.testing.assert_allclose(found[..., ~is_reached], clean[..., ~is_reached], 0, 1e-3)
    assert not (abs(found[..., is_reached]).max(1) < 1e6).any()
    assert "winograd lines" in kernels(data)


@on_each_target
@pytest.mark.parametrize(
    ("shape", "first", "second", "attributes"),
    [
        ((2, 64, 1, 9000), (64, 1, 1, 3), (1, 64, 1, 1), ("group=64", "group=1")),
        (
            (2, 128, 1, 300),
            (2048, 128, 1, 3),
            (2048, 1, 1, 3),
            ("dilations=[1, 250], pads=[0, 250, 0, 250]", "group=2048"),
        ),
    ],
)
def test_layers_that_only_one_thread_fuses_give_the_same_bits(
    rng, shape, first, second, attributes
):
    text = f"""(float{list(shape)} x) => (float[] y) {{
        a = Conv<{attributes[0]}>(x, first)
        y = Conv<{attributes[1]}>(a, second)
    }}"""
    check(build(text, first=normal(rng, *first), second=normal(rng, *second)), normal(rng, *shape))
