"""Recipes for the quantised operators, those of com.microsoft too."""

import numpy as np

from sweep.draw import NUMBERS, recipe


def quantized(d, shape, dtype=None, entries=(), scale=1):
    """Values, scales and zero points. Scales are powers of two, so ties are common and exact."""
    limits = np.iinfo(dtype or (d.type if d.type.kind in "iu" else "uint8"))
    x, zero = (d.plain(s, limits.min, limits.max, limits.dtype) for s in (shape, entries))
    return x, np.asarray(scale * 0.5 ** d.plain(entries, 1, 5, int), np.float32), zero


def quantized_weights(d, shape, entries=()):
    """Of 7 bits, since ONNX Runtime's sums saturate on AVX2."""
    w, scale, zero = quantized(d, shape, d.pick("int8", d.type), entries)
    return w // 2, scale, zero // 2


@recipe("QuantizeLinear DequantizeLinear")
def quantization(d):
    shape = d.shape(1, empty=False)
    axis, entries = d.axis(len(shape)), []
    if d.opset >= 13 and d.chance():
        d.set(axis=axis)
        entries = [shape[axis]]
        if d.opset >= 21 and d.chance():
            d.set(block_size=2)
            entries = list(shape)
            entries[axis] = -(-shape[axis] // 2)
    if d.op == "DequantizeLinear":
        x, scale, zero = quantized(d, shape, d.type, entries)
        return [x, scale, None if d.type == np.int32 else d.maybe(zero)]
    kinds = ["int8", "uint8", "int16", "uint16"][: 4 if d.opset >= 21 else 2]
    _, scale, zero = quantized(d, shape, d.pick(*kinds), entries)
    d.prefer_floats()
    return [d.tensor(shape, edges=NUMBERS), scale.astype(d.type), d.maybe(zero)]


@recipe("DynamicQuantizeLinear")
def dynamic_quantization(d):
    d.outputs = 3
    return [d.plain(d.shape(), *d.pick((-2, 2), (0, 0), (1, 3), (-3, -1)))]


@recipe("MatMulInteger QLinearMatMul")
def product(d):
    # With nothing to sum, ONNX Runtime leaves its result unwritten.
    left, right = d.factor_shapes(empty=False)
    (a, a_scale, a_zero), (b, b_scale, b_zero) = quantized(d, left), quantized_weights(d, right)
    if d.op == "MatMulInteger":
        return [a, b, d.maybe(a_zero), d.maybe(b_zero)]
    return [a, a_scale, a_zero, b, b_scale, b_zero, *quantized(d, [], scale=4)[1:]]


def choose_bytes(d):
    """ONNX Runtime's own operators round by no stated rule."""
    d.type, d.steps = np.dtype(d.pick("int8", "uint8")), 1


@recipe("QGemm")
def gemm(d):
    choose_bytes(d)
    m, k, n = d.shape(3, 3, empty=False)
    d.flags("transA transB")
    d.offer(alpha=0.5)
    a = quantized(d, [k, m] if d.attributes.get("transA") else [m, k])
    b = quantized_weights(d, [n, k] if d.attributes.get("transB") else [k, n], d.pick([], [n]))
    bias = d.maybe(d.plain(d.narrowed([m, n]), -999, 999, np.int32))
    return [*a, *b, bias, *d.pick(quantized(d, [], scale=16)[1:], [])]


@recipe("QLinearAdd QLinearMul")
def binary(d):
    choose_bytes(d)
    shape = d.shape()
    return [*quantized(d, shape), *quantized(d, d.narrowed(shape)), *quantized(d, [], scale=4)[1:]]


@recipe("QLinearLeakyRelu QLinearSigmoid QLinearAveragePool QLinearGlobalAveragePool")
def unary(d):
    choose_bytes(d)
    if d.op == "QLinearLeakyRelu":
        d.offer(alpha=0.3)
    if "Pool" in d.op:
        d.flags("channels_last")
    if d.op == "QLinearAveragePool":
        d.set(kernel_shape=d.ints(2, 3, 2))
        d.offer(strides=d.ints(1, 2, 2), pads=d.ints(0, 1, 4))
        d.flags(d.pick("count_include_pad", "ceil_mode"))
    return [*quantized(d, d.ints(3, 6, 4)), *quantized(d, [], scale=0.25)[1:]]


@recipe("QLinearConcat")
def concat(d):
    choose_bytes(d)
    shape = d.shape(1, empty=False)
    d.set(axis=d.axis(len(shape)))
    return [*quantized(d, [])[1:], *(x for _ in range(d.int(1, 3)) for x in quantized(d, shape))]
