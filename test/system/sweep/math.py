"""Recipes for elementwise operators, reductions and products."""

import numpy as np
from onnx import helper
from oracle import ALL_TYPES

from sweep.draw import FINITE, FLOAT_EDGES, NUMBERS, recipe


def broadcasting(d, count):
    shape = d.shape()
    return [d.pick(shape, d.narrowed(shape)) for _ in range(count)]


@recipe(
    """Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu
    HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round Selu
    Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu"""
)
def unary(d):
    d.offer(**{name: d.real(0.1, 2) for name in ("alpha", "beta", "gamma", "bias", "lambd")})
    d.offer(approximate=d.pick("none", "tanh"))
    d.flags("detect_negative detect_positive")
    # Shrink's float arithmetic has no defined result at the ends of an integer type.
    return [(d.plain if d.op == "Shrink" and d.type.kind != "f" else d.tensor)(d.shape())]


@recipe(
    """Add Sub Mul And Or Xor BitwiseAnd BitwiseOr BitwiseXor Equal Greater GreaterOrEqual Less
    LessOrEqual"""
)
def binary(d):
    return [d.tensor(shape) for shape in broadcasting(d, 2)]


@recipe("Max Min Mean Sum")
def variadic(d):
    return [d.tensor(shape) for shape in broadcasting(d, d.int(1, 4))]


@recipe("Div Mod")
def division(d):
    a, b = binary(d)
    d.set(fmod=1 if d.type.kind == "f" else d.int(0, 1))
    # The processor traps on these.
    return [a, b if d.type.kind == "f" else np.where((b == 0) | (b + 1 == 0), 3, b).astype(d.type)]


@recipe("Pow")
def power(d):
    base, exponent = broadcasting(d, 2)
    kind = d.type_of(1) if d.opset >= 12 else d.type
    if d.type.kind != "f":
        return [d.plain(base, -5, 5), np.rint(d.plain(exponent, 0, 6, kind))]
    return [d.tensor(base), d.tensor(exponent, kind)]


@recipe("BitShift")
def shift(d):
    d.set(direction=d.pick("LEFT", "RIGHT"))
    a, b = broadcasting(d, 2)
    return [d.tensor(a), d.plain(b, 0, 8 * d.type.itemsize - 1)]


@recipe("PRelu")
def prelu(d):
    shape = d.shape()
    return [d.tensor(shape), d.plain(d.narrowed(shape))]


@recipe("Where")
def where(d):
    kind = d.type_of(1)
    condition, *values = broadcasting(d, 3)
    return [d.tensor(condition), *(d.tensor(shape, kind) for shape in values)]


@recipe("Clip")
def clip(d):
    if d.opset < 11:
        d.offer(min=d.real(-2, 1), max=d.real(-1, 2))
        return [d.tensor(d.shape())]
    bounds = d.maybe(d.plain([], -2, 1)), d.maybe(d.plain([], -1, 2))
    return [d.tensor(d.shape(), edges=[np.nan, *FINITE]), *bounds]


@recipe("Cast CastLike")
def cast(d):
    to = np.dtype(d.pick(*ALL_TYPES))
    d.set(to=helper.np_dtype_to_tensor_dtype(to))
    # A float beyond an integer type has no defined result.
    x = d.tensor(d.shape(), edges=FINITE if to.kind in "iu" else FLOAT_EDGES)
    x = abs(x) if d.type.kind == "f" and to.kind == "u" else x
    return [x, np.zeros(2, to) if d.op == "CastLike" else None]


@recipe("BitCast")
def bit_cast(d):
    alike = [name for name in ALL_TYPES[1:] if np.dtype(name).itemsize == d.type.itemsize]
    d.set(to=helper.np_dtype_to_tensor_dtype(np.dtype(d.pick(*alike))))
    return [d.tensor(d.shape())]


@recipe("Dropout")
def dropout(d):
    d.offer(ratio=0.3, seed=1)
    d.outputs = d.int(1, 2) if d.opset >= 12 else 1
    options = [d.maybe(np.float32(0.4)), d.maybe(False)] if d.opset >= 12 else []
    return [d.tensor(d.shape()), *options]


@recipe(
    """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare"""
)
def reduction(d):
    shape = d.shape(empty=d.op != "ReduceMean")
    d.flags("keepdims noop_with_empty_axes")
    axes = d.listed("axes", d.pick(None, *[d.axes(len(shape))] * 3) if shape else None)
    if d.op == "ReduceLogSum":
        return [d.plain(shape, 1, 4), axes]
    if d.op == "ReduceLogSumExp":
        d.prefer_floats()
    if d.op in ("ReduceMax", "ReduceMin", "ReduceLogSumExp"):
        return [d.tensor(shape, edges=NUMBERS), axes]
    # Integers must not overflow.
    return [d.tensor(shape) if d.type.kind == "f" else d.plain(shape, -1, 1), axes]


@recipe("ArgMax ArgMin Softmax LogSoftmax Hardmax")
def along_an_axis(d):
    shape = d.shape(2)
    d.offer(axis=d.axis(len(shape)))
    d.flags("keepdims select_last_index")
    edges = {"Softmax": FLOAT_EDGES, "LogSoftmax": [-np.inf, *FINITE]}.get(d.op, NUMBERS)
    return [d.tensor(shape, edges=edges)]


@recipe("CumSum CumProd")
def cumulation(d):
    shape = d.shape(1)
    d.flags("exclusive reverse")
    return [d.tensor(shape), np.asarray(d.axis(len(shape)), d.type_of(1))]


@recipe("TopK")
def top(d):
    shape = d.shape(1)
    axis = d.axis(len(shape))
    d.set(axis=axis)
    d.flags("largest")
    d.outputs = 2
    k = d.int(0, shape[axis])
    d.set(k=k)
    return [d.tensor(shape), np.int64([k]) if d.opset >= 10 else None]


@recipe("MatMul")
def product(d):
    return [d.tensor(shape) for shape in d.factor_shapes()]


@recipe("Gemm")
def gemm(d):
    m, k, n = d.shape(3, 3)
    d.flags("transA transB")
    d.offer(alpha=d.pick(0.5, -2.0, 1.0), beta=d.pick(0.25, -1.0, 0.0))
    a = [k, m] if d.attributes.get("transA") else [m, k]
    b = [n, k] if d.attributes.get("transB") else [k, n]
    c = d.plain(d.narrowed([m, n]))
    return [d.tensor(a), d.tensor(b), d.maybe(c) if d.opset >= 11 else c]


@recipe("Einsum")
def einsum(d):
    extents = dict(zip("abcD", d.shape(4, 4, empty=False), strict=True))
    terms = [d.rng.permutation(list(extents))[: d.int(1, 3)] for _ in range(d.int(1, 3))]
    used = sorted({letter for term in terms for letter in term})
    result = "".join(d.rng.permutation(used)[: d.int(0, len(used))])
    dots, batch = d.pick(("", []), ("...", [2]))
    left = ",".join(dots + "".join(term) for term in terms)
    d.set(equation=left + d.pick("", f"->{dots}{result}", f" -> {result}{dots}"))
    return [d.plain(batch + [extents[letter] for letter in term]) for term in terms]


@recipe("Det")
def determinant(d):
    return [d.plain([*d.shape(0, 2), *[d.int(1, 4)] * 2])]
