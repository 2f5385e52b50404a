"""Recipes for the layers of networks."""

import numpy as np

from sweep.draw import FINITE, recipe
from sweep.quantized import quantized, quantized_weights


def window(d, axes=None):
    """Sets a window's attributes. Gives its kernel, and extents that it fits."""
    axes = axes or d.pick(1, 2, 2, 3)
    kernel = d.ints(1, 3, axes)
    d.set(kernel_shape=kernel)
    d.offer(strides=d.ints(1, 3, axes))
    if d.chance(0.3) and "auto_pad" in d.schema.attributes:
        d.set(auto_pad=d.pick("SAME_UPPER", "SAME_LOWER", "VALID"))
    else:
        d.offer(pads=[d.int(0, extent - 1) for extent in kernel * 2], dilations=d.ints(1, 2, axes))
        d.flags("ceil_mode")
    return kernel, d.ints(5, 8, axes)


@recipe("Conv ConvTranspose ConvInteger QLinearConv")
def convolution(d):
    kernel, extents = window(d)
    groups, inner, outer = d.pick(1, 1, 2, 9), d.pick(1, 2, 17), d.pick(1, 3, 8)
    d.set(group=groups)
    x, w = [d.int(1, 2), groups * inner, *extents], [groups * outer, inner, *kernel]
    if d.op == "ConvTranspose":
        w[:2] = groups * inner, outer
        strides = d.attributes.get("strides", [1] * len(kernel))
        if "SAME" in d.attributes.get("auto_pad", ""):
            strides = np.minimum(strides, kernel).tolist()
            d.set(strides=strides)
        d.offer(output_padding=[d.int(0, stride - 1) for stride in strides])
        if d.chance(0.2):
            spans = zip(extents, strides, kernel, strict=True)
            d.set(output_shape=[(n - 1) * s + k - d.int(0, 2) for n, s, k in spans])
    if d.type.kind == "f":
        return [d.tensor(x), d.plain(w), d.maybe(d.plain([groups * outer]))]
    (x, x_scale, x_zero), (w, w_scale, w_zero) = quantized(d, x), quantized_weights(d, w)
    if d.op == "ConvInteger":
        return [x, w, d.maybe(x_zero), d.maybe(w_zero)]
    bias = d.maybe(d.plain(w.shape[:1], -999, 999, np.int32))
    return [x, x_scale, x_zero, w, w_scale, w_zero, *quantized(d, [], scale=32)[1:], bias]


def places(d, extents, kernel):
    """How many places a window with explicit pads takes along each axis."""
    count, get = len(kernel), d.attributes.get
    pads = np.reshape(get("pads", [0] * 2 * count), (2, -1)).sum(0)
    span = (np.array(kernel) - 1) * get("dilations", 1) + 1
    return ((extents + pads - span) // get("strides", 1) + 1).tolist()


@recipe("DeformConv")
def deformable(d):
    kernel, extents = window(d, 2)
    groups, offset_groups, out = d.int(1, 2), d.int(1, 2), places(d, extents, kernel)
    d.set(group=groups, offset_group=offset_groups)
    taps = offset_groups * kernel[0] * kernel[1]
    x, w = d.plain([2, 4, *extents]), d.plain([6, 4 // groups, *kernel])
    options = d.maybe(d.plain([6])), d.maybe(d.plain([2, taps, *out]))
    return [x, w, d.tensor([2, 2 * taps, *out], edges=[0, -1, 20]), *options]


@recipe("Col2Im")
def columns(d):
    kernel, extents = window(d, 2)
    x = d.tensor([2, 3 * np.prod(kernel), np.prod(places(d, extents, kernel))])
    return [x, np.int64(extents), np.int64(kernel)]


@recipe("AveragePool LpPool MaxPool")
def pool(d):
    _, extents = window(d)
    d.flags("count_include_pad storage_order")
    d.offer(p=d.int(1, 3))
    d.outputs = d.int(1, 2) if "storage_order" in d.schema.attributes else 1
    return [d.tensor([d.int(1, 2), d.pick(1, 3, 17), *extents], edges=[np.inf, *FINITE])]


@recipe("GlobalAveragePool GlobalLpPool GlobalMaxPool")
def global_pool(d):
    d.offer(p=d.int(1, 3))
    return [d.tensor(d.shape(3, 5, empty=False), edges=[np.inf, *FINITE])]


@recipe("MaxUnpool")
def unpool(d):
    kernel = d.ints(1, 3, d.int(1, 3))
    d.set(kernel_shape=kernel, strides=kernel)
    shape = d.ints(1, 3, 2 + len(kernel))
    full = np.multiply(shape, [1, 1, *kernel])
    asked = d.maybe(np.add(full, [0, 0, *d.ints(0, 1, len(kernel))]))
    at = d.rng.permutation(np.prod(full))[: np.prod(shape)].reshape(shape)
    return [d.tensor(shape), at, asked]


@recipe("BatchNormalization InstanceNormalization GroupNormalization")
def channel_norm(d):
    groups = d.int(1, 3)
    shape = [d.int(1, 3), groups * d.pick(1, 2, 8), d.int(3, 9), *d.ints(1, 4, d.int(0, 2))]
    d.offer(epsilon=0.01, momentum=0.5)
    d.set(num_groups=groups)
    entries = [groups if d.op == "GroupNormalization" and d.opset < 21 else shape[1]]
    moments = [d.plain(entries), d.plain(entries, 0.1, 2)] * (d.op == "BatchNormalization")
    return [d.tensor(shape), d.plain(entries), d.plain(entries), *moments]


@recipe("LayerNormalization RMSNormalization")
def layer_norm(d):
    shape = [*d.shape(0, 3), d.pick(3, 8, 33)]
    axis = d.axis(len(shape))
    d.set(axis=axis)
    d.offer(epsilon=0.01)
    weights = [d.plain(d.pick(shape[axis:], d.narrowed(shape))) for _ in range(2)]
    if d.op == "RMSNormalization":
        return [d.tensor(shape), weights[0]]
    d.outputs = d.int(1, 3)
    return [d.tensor(shape, edges=FINITE), weights[0], d.maybe(weights[1])]


@recipe("LpNormalization MeanVarianceNormalization LRN")
def other_norm(d):
    d.offer(axis=d.axis(4), p=d.int(1, 2), axes=d.pick([2, 3], [1, 2, 3]))
    d.offer(alpha=d.real(0.1, 1), beta=d.pick(0.5, 0.75, 1.2), bias=d.real(0.5, 2))
    d.set(size=d.pick(1, 3, 5))
    shape = [d.int(1, 3), d.pick(2, 17), d.int(2, 4), d.int(3, 5)]
    return [d.plain(shape) if d.op == "LRN" else d.tensor(shape)]


@recipe("Resize Upsample")
def resize(d):
    shape = [d.int(1, 2), d.pick(1, 3, 17), *d.ints(1, 9, 2)]
    modes = ["nearest", "linear", "cubic"][: 3 if d.opset >= 11 else 2]
    mode = d.pick(*modes) if d.type.kind == "f" else "nearest"
    d.set(mode=mode)
    factors = [1, 1.5, 2, 3, 1.3, 1.05] + [0.5, 0.6, 0.75] * (d.op == "Resize")
    scales = [1.0, 1.0, float(d.pick(*factors)), float(d.pick(*factors))]
    d.set(scales=scales)
    if d.opset < 11:
        return [d.plain(shape), np.float32(scales) if d.opset >= 9 else None]
    mappings = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    mappings += ["tf_crop_and_resize"] + ["half_pixel_symmetric"] * (d.opset >= 19)
    d.offer(
        coordinate_transformation_mode=d.pick(*mappings),
        nearest_mode=d.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        cubic_coeff_a=-0.5,
        extrapolation_value=7.0,
        axes=d.pick([2, 3], [-1, -2], None),
    )
    d.flags({"nearest": "", "linear": "antialias", "cubic": "antialias exclude_outside"}[mode])
    axes = d.attributes.get("axes", slice(None))
    crops = d.attributes.get("coordinate_transformation_mode") == "tf_crop_and_resize"
    must_change = crops or mode == "cubic" or d.attributes.get("antialias")
    sizes = shape[:2] + d.ints(1, 12, 2)
    for axis in (2, 3) if must_change else ():
        sizes[axis] += sizes[axis] == shape[axis]
        scales[axis] += int(scales[axis] * shape[axis]) == shape[axis]
    box = np.float32([[0, 0, *d.plain([2], -0.2, 0.4, "f")], [1, 1, *d.plain([2], 0.6, 1.2, "f")]])
    operands = [d.plain(shape), box[:, axes].ravel()]
    if d.chance():
        return [*operands, np.float32(scales)[axes]]
    if axes == [2, 3] and not must_change:
        d.offer(keep_aspect_ratio_policy=d.pick("not_larger", "not_smaller"))
    return [*operands, np.float32([]) if d.opset < 13 else None, np.int64(sizes)[axes]]


@recipe("GridSample")
def grid_sample(d):
    d.prefer_floats()
    axes = d.pick(2, 2, 3) if d.opset >= 20 else 2
    prefix = "bi" * (d.opset < 20)
    modes = ["nearest", prefix + "linear", prefix + "cubic"][: 5 - axes]
    d.offer(mode=d.pick(*modes), padding_mode=d.pick("zeros", "border", "reflection"))
    d.flags("align_corners")
    grid = d.tensor([2, *d.ints(1, 4, axes), axes], edges=[2, -2, 0, 9]) / 2
    return [d.plain([2, d.pick(1, 3, 17), *d.ints(1, 5, axes)]), grid]


@recipe("AffineGrid")
def affine_grid(d):
    axes = d.int(2, 3)
    d.flags("align_corners")
    least = 1 + d.attributes.get("align_corners", 0)
    return [d.plain([2, axes, axes + 1]), np.int64([2, 3, *d.ints(least, 5, axes)])]


@recipe("RoiAlign")
def roi_align(d):
    d.offer(mode=d.pick("avg", "max"), output_height=d.int(1, 3), output_width=d.int(1, 3))
    d.offer(sampling_ratio=d.int(0, 3), spatial_scale=0.5)
    d.offer(coordinate_transformation_mode=d.pick("half_pixel", "output_half_pixel"))
    count = d.int(0, 4)
    boxes = np.sort(d.plain([count, 2, 2], -3, 12), 1).reshape(count, 4)
    return [d.plain([2, d.pick(1, 17), 6, 7]), boxes, d.plain([count], 0, 1, np.int64)]


@recipe("NonMaxSuppression")
def suppression(d):
    d.flags("center_point_box")
    batch, count = d.int(1, 2), d.int(0, 20)
    limits = np.int64([d.int(-1, 9)]), d.plain([1], 0, 1), d.plain([1])
    scores = d.tensor([batch, d.int(1, 3), count], edges=[np.inf, -np.inf, 0])
    return [d.plain([batch, count, 4], 0, 4), scores, limits[0], *map(d.maybe, limits[1:])]


@recipe("RNN GRU LSTM")
def recurrence(d):
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[d.op]
    direction = d.pick("forward", "reverse", "bidirectional")
    ways, steps, batch, units = 1 + (direction[0] == "b"), *d.ints(1, 3, 2), d.pick(1, 5, 17)
    d.set(direction=direction, hidden_size=units)
    d.offer(clip=d.maybe(0.8))
    d.flags("linear_before_reset input_forget")
    if d.chance(0.3):
        names = "Relu", "Tanh", "Sigmoid", "Softsign"
        d.set(activations=[d.pick(*names) for _ in range(ways * functions)])
    d.outputs = d.int(1, 3 if d.op == "LSTM" else 2)
    weights = [d.plain([ways, gates * units, width], -0.5, 0.5) for width in (3, units)]
    lengths, state = d.plain([batch], 0, steps, np.int32), [ways, batch, units]
    options = [d.plain([ways, 2 * gates * units]), lengths, d.plain(state)]
    options += [d.plain(state), d.plain([ways, 3 * units])] * (d.op == "LSTM")
    return [d.plain([steps, batch, 3]), *weights, *map(d.maybe, options)]


@recipe("Attention")
def attention(d):
    batch, kv_heads, queries, keys, past = *d.ints(1, 2, 2), d.pick(1, 3, 9), d.pick(3, 9), 0
    heads, is_packed = kv_heads * d.int(1, 2), d.chance()
    d.flags("is_causal")
    d.offer(scale=0.3, softcap=d.maybe(2.0))

    def operand(count, length, width):
        packed = [batch, length, count * width]
        return d.plain(packed if is_packed else [batch, count, length, width])

    if is_packed:
        d.set(q_num_heads=heads, kv_num_heads=kv_heads)
    qkv = operand(heads, queries, 8), operand(kv_heads, keys, 8), operand(kv_heads, keys, 6)
    cache = [None, None]
    if d.chance(0.3):
        past, d.outputs = d.int(0, 4), d.int(3, 4)
        d.set(is_causal=0 if queries == 1 else None)
        cache = [d.plain([batch, kv_heads, past, width]) for width in (8, 6)]
        d.offer(qk_matmul_output_mode=d.pick(0, 3))
    elif d.opset >= 24 and d.chance(0.4):
        cache.append(d.plain([batch], 0, keys, np.int64))
    shape = [*d.narrowed([batch, heads]), queries, past + keys]
    mask = d.pick(None, d.tensor(shape, bool), d.tensor(shape, edges=[-np.inf]))
    return [*qkv, mask, *cache]


@recipe("RotaryEmbedding")
def rotary(d):
    batch, heads, length = d.ints(1, 3, 3)
    rotated, is_packed, has_positions = d.pick(0, 4), d.chance(), d.chance()
    d.flags("interleaved")
    d.set(rotary_embedding_dim=rotated, num_heads=heads if is_packed else None)
    x = d.tensor([batch, length, heads * 8] if is_packed else [batch, heads, length, 8])
    table = [*([7] if has_positions else [batch, length]), (rotated or 8) // 2]
    positions = d.plain([batch, length], 0, 6, np.int64) if has_positions else None
    return [x, d.plain(table), d.plain(table), positions]


@recipe("CausalConvWithState")
def causal_convolution(d):
    batch, channels, length, taps = d.shape(4, 4, empty=False)
    d.offer(activation=d.pick("none", "silu", "swish"))
    d.outputs = 2
    options = d.plain([channels]), d.plain([batch, channels, taps - 1])
    return [
        d.plain([batch, channels, length]),
        d.plain([channels, 1, taps]),
        *map(d.maybe, options),
    ]


@recipe("LinearAttention")
def linear_attention(d):
    batch, length, heads = d.ints(1, 3, 3)
    rule, q_heads = d.pick("linear", "gated", "delta", "gated_delta"), heads * d.int(1, 2)
    d.set(q_num_heads=q_heads, kv_num_heads=heads, update_rule=rule)
    d.offer(scale=0.3)
    d.outputs = 2
    qkv = [
        d.plain([batch, length, width], -0.5, 0.5) for width in (4 * q_heads, 4 * heads, 3 * heads)
    ]
    decay = d.plain([batch, length, heads * d.pick(1, 4)], -1, 0) if "gated" in rule else None
    beta = d.plain([batch, length, d.pick(1, heads)], 0, 1) if "delta" in rule else None
    return [*qkv, d.maybe(d.plain([batch, heads, 4, 3])), decay, beta]


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(d):
    shape = d.shape(2, empty=False)
    d.offer(reduction=d.pick("none", "sum", "mean"), ignore_index=d.int(-1, 1))
    d.outputs = d.int(1, len(d.schema.outputs))
    labels = d.plain([shape[0], *shape[2:]], 0, shape[1] - 1, d.type_of(1))
    return [d.plain(shape), labels, d.maybe(d.plain(shape[1:2], 0.5, 2))]


@recipe("BlackmanWindow HammingWindow HannWindow")
def taper(d):
    d.flags("periodic")
    d.offer(output_datatype=d.pick(1, 11))
    return [d.plain([], 2, 40)]


@recipe("MelWeightMatrix")
def mel(d):
    counts = [np.asarray(n, d.type) for n in (d.int(1, 12), d.pick(16, 64, 400), 16000)]
    return [*counts, d.plain([], 0, 300, "f"), d.plain([], 3000, 7000, "f")]


@recipe("DFT")
def fourier(d):
    shape, is_real = d.shape(2, 3, empty=False), d.chance()
    d.flags(d.pick("inverse", "onesided") if is_real else "inverse")
    axis = d.listed("axis", d.pick(1, len(shape) - 1, -2))
    return [d.plain([*shape, 2 - is_real]), d.maybe(np.int64(d.int(1, 20))), axis]


@recipe("STFT")
def short_time_fourier(d):
    length, is_real = d.pick(4, 7, 16, 20), d.chance()
    d.set(onesided=d.int(0, is_real))
    frame = d.pick(
        [d.plain([length])], [None, np.int64(length)], [d.plain([length]), np.int64(length)]
    )
    return [d.plain([d.int(1, 2), d.int(20, 40), 2 - is_real]), np.int64(d.int(1, 8)), *frame]
