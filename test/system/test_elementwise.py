"""The operators that work element by element, against NumPy."""

import math

import numpy as np
import pytest
from ohnn import ENUMS, Error
from operands import (
    ANY_KIND,
    INTEGERS,
    NUMBERS,
    QUANTIZED,
    REALS,
    SPECIAL_VALUES,
    draw,
    draw_with_ties,
    numbers,
    stored,
)
from oracle import ALL_TYPES, FLOAT_TYPES, check_op, const, quantize

# Overflow and NaN are among the expected results.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

erf = np.vectorize(math.erf, otypes=[float])


def relu(x):
    return np.maximum(x, 0)


def relu6(x):
    return np.clip(x, 0, 6)


def tanh_gelu(x):
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


def divide(a, b):
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def power(a, b):
    if a.dtype.kind == "f":
        return a**b
    return np.where(b >= 0, a ** np.maximum(b, 0), np.where(abs(a) == 1, a ** (b % 2), 0))


# The operator, the kinds it takes, its oracle and its parameters.
UNARY = [
    ("ABS", NUMBERS, np.abs, {}),
    ("CEIL", REALS, np.ceil, {}),
    ("CLIP", NUMBERS, lambda x: np.clip(x, 1, 5), {"min": 1.0, "max": 5.0}),
    ("COS", REALS, np.cos, {}),
    ("ERF", REALS, erf, {}),
    ("EXP", REALS, np.exp, {}),
    ("EXP", REALS, lambda x: 3 ** (x / 2 - 1), {"base": 3.0, "scale": 0.5, "shift": -1.0}),
    ("FLOOR", REALS, np.floor, {}),
    ("GELU", REALS, lambda x: x * (1 + erf(x / math.sqrt(2))) / 2, {}),
    ("GELU", REALS, tanh_gelu, {"approximate": True}),
    ("HARD_SIGMOID", REALS, lambda x: relu6(x + 3) / 6, {}),
    ("HSWISH", REALS, lambda x: x * relu6(x + 3) / 6, {}),
    ("LEAKY_RELU", REALS, lambda x: np.where(x < 0, x * 1.5, x), {"negative_slope": 1.5}),
    ("LOG", REALS, np.log, {}),
    ("NEG", NUMBERS, np.negative, {}),
    ("RECIPROCAL", REALS, np.reciprocal, {}),
    ("RELU", NUMBERS, relu, {}),
    ("RELU6", NUMBERS, relu6, {}),
    ("ROUND", REALS, np.rint, {}),
    ("RSQRT", REALS, lambda x: 1 / np.sqrt(x), {}),
    ("SIGMOID", REALS, lambda x: 1 / (1 + np.exp(-x)), {}),
    ("SIN", REALS, np.sin, {}),
    ("SQRT", REALS, np.sqrt, {}),
    ("SQUARE", NUMBERS, np.square, {}),
    ("SWISH", REALS, lambda x: x / (1 + np.exp(-x)), {}),
    ("TANH", REALS, np.tanh, {}),
]
BINARY = [
    ("ADD", NUMBERS, np.add, {}),
    ("ADD", NUMBERS, lambda a, b: relu(a + b), {"activationtype": np.int8(1)}),
    ("DIV", NUMBERS, divide, {}),
    ("DIV", NUMBERS, lambda a, b: relu6(divide(a, b)), {"activationtype": np.int8(2)}),
    ("ELTWISE", NUMBERS, np.multiply, {}),
    ("ELTWISE", NUMBERS, np.add, {"mode": np.int8(1)}),
    ("ELTWISE", NUMBERS, np.maximum, {"mode": np.int8(2)}),
    ("MAXIMUM", NUMBERS, np.maximum, {}),
    ("MINIMUM", NUMBERS, np.minimum, {}),
    ("MOD", NUMBERS, np.fmod, {}),
    ("MUL", NUMBERS, np.multiply, {}),
    ("MUL", NUMBERS, lambda a, b: relu6(a * b), {"activation_type": np.int8(2)}),
    ("POW", NUMBERS, power, {}),
    ("POW", REALS, lambda a, b: (a / 4 + 1) ** b, {"scale": 0.25, "shift": 1.0}),
    ("SQUARED_DIFFERENCE", NUMBERS, lambda a, b: np.square(a - b), {}),
    ("SUB", NUMBERS, np.subtract, {}),
    ("SUB", NUMBERS, lambda a, b: relu(a - b), {"activationtype": np.int8(1)}),
]
PREDICATES = {
    "EQUAL": np.equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_OR": np.logical_or,
    "NOT_EQUAL": np.not_equal,
}
NEEDS_POSITIVE = {"DIV", "LOG", "MOD", "POW", "RECIPROCAL", "RSQRT", "SQRT"}
BROADCASTS = [((3, 37), (3, 37)), ((2, 1, 19), (3, 1)), ((), (2, 5)), ((4, 5), ()), ((), ())]


def cases(table, only=ANY_KIND):
    return pytest.mark.parametrize(
        ("op", "kind", "oracle", "parameters"),
        [
            pytest.param(op, kind, oracle, parameters, id=f"{op}-{row}-{kind}")
            for row, (op, kinds, oracle, parameters) in enumerate(table)
            for kind in kinds
            if kind in only
        ],
    )


@cases(UNARY)
def test_unary(device, rng, op, kind, oracle, parameters):
    for shape in (2, 3, 37), (), (0, 3):
        x = draw(rng, kind, *shape, positive=op in NEEDS_POSITIVE)
        check_op(device, op, [x], stored(kind, oracle(numbers(x))), **parameters)


@cases(UNARY, only=FLOAT_TYPES)
def test_unary_of_special_values(device, op, kind, oracle, parameters):
    x = stored(kind, SPECIAL_VALUES)
    check_op(device, op, [x], stored(kind, oracle(x.real)), **parameters)


@cases(BINARY)
def test_binary(device, rng, op, kind, oracle, parameters):
    for shapes in [*BROADCASTS, ((0, 3), (3,))]:
        a, b = (draw(rng, kind, *shape, positive=op in NEEDS_POSITIVE) for shape in shapes)
        if kind in INTEGERS and op in ("DIV", "MOD"):
            b.value[b.value == 0] = 1
        expected = stored(kind, oracle(numbers(a), numbers(b)))
        check_op(device, op, [a, const(b)], expected, **parameters)


@cases(BINARY, only=FLOAT_TYPES)
def test_binary_of_special_values(device, op, kind, oracle, parameters):
    a, b = stored(kind, np.c_[SPECIAL_VALUES]), stored(kind, SPECIAL_VALUES)
    check_op(device, op, [a, b], stored(kind, oracle(a.real, b.real)), **parameters)


def test_plain_and_quantized_operands_mix(device, rng):
    plain, quantized = stored("int8", rng.integers(-9, 9, 40)), draw(rng, "q-int8", 40)
    expected = stored("q-int8", plain.real - quantized.real)
    check_op(device, "SUB", [plain, quantized], expected)


@pytest.mark.parametrize("op", ["DIV", "MOD"])
def test_integer_division_by_zero_fails_the_run(device, op):
    a, b = np.array([[4, 5], [2, 0]], np.int32)
    with pytest.raises(Error, match=r"RunSync.*a divisor of 0"):
        check_op(device, op, [a, b], a)


@pytest.mark.parametrize("kind", ANY_KIND)
@pytest.mark.parametrize("op", PREDICATES)
def test_predicate(device, rng, op, kind):
    for shapes in BROADCASTS:
        a, b = (draw_with_ties(rng, kind, *shape) for shape in shapes)
        check_op(device, op, [a, b], PREDICATES[op](numbers(a), numbers(b)))


@pytest.mark.parametrize("op", PREDICATES)
def test_predicate_of_special_values(device, op):
    b = np.array(SPECIAL_VALUES, np.float32)
    check_op(device, op, [b[:, None], b], PREDICATES[op](b[:, None], b))


@pytest.mark.parametrize("kind", ANY_KIND)
def test_logical_not(device, rng, kind):
    x = draw_with_ties(rng, kind, 3, 37)
    check_op(device, "LOGICAL_NOT", [x], numbers(x) == 0)


@pytest.mark.parametrize("kind", ANY_KIND)
@pytest.mark.parametrize(
    ("op", "shapes", "condition_as"),
    [
        ("WHERE", [(2, 1, 5), (3, 1), (5,)], (2, 1, 5)),
        ("WHERE", [(4,), (4, 4), ()], (1, 4)),
        ("WHERE", [(4,), (4, 5), (1,)], (4, 1)),
        ("SELECT", [(4, 5), (4, 5), (4, 5)], (4, 5)),
        ("SELECT", [(4,), (4, 4), (4, 4)], (4, 1)),
        ("SELECT", [(1,), (4, 5), (4, 5)], ()),
    ],
)
def test_choice(device, rng, kind, op, shapes, condition_as):
    condition = draw(rng, "bool", *shapes[0]).value
    a, b = (draw(rng, kind, *shape) for shape in shapes[1:])
    expected = stored(kind, np.where(condition.reshape(condition_as), numbers(a), numbers(b)))
    check_op(device, op, [condition, a, b], expected)
    check_op(device, op, [const(condition), a, b], expected, dynamic=False)


@pytest.mark.parametrize("kind", NUMBERS)
@pytest.mark.parametrize("shape", [(19,), (3, 19)])
def test_bias_add(device, rng, kind, shape):
    x, bias = draw(rng, kind, 2, 3, 19), draw(rng, kind, *shape)
    check_op(device, "BIAS_ADD", [x, const(bias)], stored(kind, numbers(x) + numbers(bias)))


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("shape", [(1,), (19,)])
def test_prelu(device, rng, kind, shape):
    x, weight = draw(rng, kind, 2, 3, 19), draw(rng, kind, *shape)
    expected = np.where(x.real > 0, x.real, weight.real * x.real)
    check_op(device, "PRELU", [x, const(weight)], stored(kind, expected))


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize(
    ("shape", "aligned", "parameters"),
    [((4, 5), (4, 5), {}), ((3, 4), (3, 4, 1), {"axis": 1}), ((2,), (2, 1, 1, 1), {"axis": -4})],
)
def test_scale(device, rng, kind, shape, aligned, parameters):
    x, scale, bias = draw(rng, kind, 2, 3, 4, 5), draw(rng, kind, *shape), draw(rng, kind, *shape)
    expected = stored(kind, relu(x.real * scale.real.reshape(aligned) + bias.real.reshape(aligned)))
    inputs = [x, const(scale), const(bias)]
    check_op(device, "SCALE", inputs, expected, activationtype=np.int8(1), **parameters)


@pytest.mark.parametrize("target", ALL_TYPES)
@pytest.mark.parametrize("source", ALL_TYPES)
def test_cast(device, rng, source, target):
    x = draw(rng, source, 3, 37).value
    if source in FLOAT_TYPES and target.startswith("uint"):
        expected = relu(x).astype(target)  # NumPy leaves values out of range undefined.
    else:
        expected = x.astype(target)
    code = const(ENUMS[target.upper()], np.int32)
    check_op(device, "CAST", [x, code], expected, tolerance=0, dynamic=False)


@pytest.mark.parametrize("target", REALS)
@pytest.mark.parametrize("source", REALS)
def test_quant_dtype_cast(device, rng, source, target):
    x = draw(rng, source, 3, 37)
    check_op(device, "QUANT_DTYPE_CAST", [x], stored(target, x.real), src_t=0, dst_t=0, axis=-1)


@pytest.mark.parametrize("target", QUANTIZED)
def test_quant_dtype_cast_defaults_to_the_first_axis(device, rng, target):
    x = quantize(rng.standard_normal((3, 4, 3)) * [[[1]], [[5]], [[25]]], "uint8", channel_axis=0)
    expected = quantize(x.real, target.split("-")[1], 0 if "channels" in target else None)
    check_op(device, "QUANT_DTYPE_CAST", [x], expected, src_t=0, dst_t=0)
