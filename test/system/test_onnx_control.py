"""ONNX's If, Loop, Scan and model-local functions."""

import numpy as np
import pytest
from ohnn import Error
from onnx_text import check_against_onnxruntime, load

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_nested_branches_capture_from_every_level(device):
    text = """(bool a, bool b, float[N, 3] x) => (float[M, 3] y) <float[1] w = {3}> {
        n = Neg(x)
        y = If(a) <
            then_branch = t () => (float[M, 3] u) {
                s = Mul(x, w)
                u = If(b) <
                    then_branch = tt () => (float[M, 3] v) { v = Concat<axis=0>(s, n) },
                    else_branch = te () => (float[M, 3] z) { z = Add(s, w) }>
            },
            else_branch = e () => (float[M, 3] q) { q = Identity(n) }>
    }"""
    runs = [[a, b, x] for a in (1, 0) for b in (1, 0) for x in (MATRIX, MATRIX[:1])]
    check_against_onnxruntime(text, device, *runs)


@pytest.mark.parametrize(
    ("declared", "configs"),
    [("2, 3", {}), ("N, 3", {}), ("N, 3", {"input_shapes": "x:2x3"})],
    ids=["static", "dynamic", "pinned"],
)
@pytest.mark.parametrize("invalid", ["then", "else"])
def test_a_branch_that_misfits_the_shapes_fails_only_if_taken(device, declared, configs, invalid):
    valid = "else" if invalid == "then" else "then"
    text = f"""(bool c, float[{declared}] x) => (float[] y) <int64[1] axes = {{0}}> {{
        y = If(c) <
            {invalid}_branch = bad () => (float[] u) {{ u = Squeeze(x, axes) }},
            {valid}_branch = good () => (float[] v) {{ v = Neg(x) }}>
    }}"""
    with load(text, device, **configs) as session:
        np.testing.assert_array_equal(session.run(valid == "then", MATRIX)[0], -MATRIX)
        with pytest.raises(Error, match=r"Squeeze.*extent 1 on axis 0"):
            session.run(invalid == "then", MATRIX)


def test_a_declared_rank_may_only_have_been_traced(device):
    text = """(bool c, float[N, 3] x) => (float[?, ?] y) <int64[1] axes = {0}, float[?, ?] r> {
        r = If(c) <
            then_branch = t () => (float[] u) { u = Identity(x) },
            else_branch = e () => (float[] v) { v = Unsqueeze(x, axes) }>
        y = Transpose(r)
    }"""
    with load(text, device) as session:
        np.testing.assert_array_equal(session.run(True, MATRIX)[0], MATRIX.T)
        np.testing.assert_array_equal(session.run(False, MATRIX)[0], MATRIX[None].T, strict=True)


@pytest.mark.parametrize(
    "node",
    [
        "y = LayerNormalization(s, w)",
        "y = InstanceNormalization(s, w, w)",
        "y = BatchNormalization(s, w, w, w, w)",
        "y = GlobalAveragePool(s)",
        "y = MaxPool<kernel_shape=[2]>(s)",
        "y = Conv(s, k)",
        "y = Softmax<axis=1>(s)",
        "y = Flatten(s)",
    ],
)
def test_a_layer_follows_pytorchs_squeeze(device, node):
    text = f"""(float[N, 2, H, 2] x) => (float[] y) <int64[1] axis = {{2}}, int64 two = {{2}},
            int64 one = {{1}}, float[2] w = {{2, 3}}, float[1, 2, 1] k = {{4, 5}}> {{
        shape = Shape(x)
        extent = Gather(shape, two)
        is_one = Equal(extent, one)
        s = If(is_one) <
            then_branch = t () => (float[] u) {{ u = Squeeze(x, axis) }},
            else_branch = e () => (float[] v) {{ v = Identity(x) }}>
        {node}
    }}"""
    heights = [1] if "Conv" in node or "kernel_shape" in node else [1, 3, 1]
    runs = [[np.arange(12 * height).reshape(3, 2, height, 2) % 5] for height in heights]
    check_against_onnxruntime(text, device, *runs)


def test_a_loop_counter_may_be_declared_as_a_list(device):
    text = """(int64 n) => (int64[?, ?] y) {
        y = Loop(n, "") <body = f (int64[1] i, bool[1] c) => (bool[1] more, int64[1] j) {
            more = Identity(c)
            j = Add(i, i)
        }>
    }"""
    check_against_onnxruntime(text, device, [3])


GROWING_LOOP = """(int64 trips, bool go, float limit, float[1] x) => (float[?] all, float[?] sums) {
    all, sums = Loop(trips, go, x) <body = b (int64 i, bool c, float[?] s) =>
            (bool more, float[?] next, float sum) {
        sum = ReduceSum<keepdims=0>(s)
        step = Cast<to=1>(i)
        tail = Add(x, step)
        next = Concat<axis=0>(s, tail)
        more = Less(sum, limit)
    }>
}"""


def test_a_loop_ends_by_count_or_condition_and_its_state_may_grow(device):
    runs = [[5, 1, 1e9, [2]], [50, 1, 20, [1]], [0, 1, 9, [1]], [5, 0, 9, [1]], [1, 1, 9, [3]]]
    check_against_onnxruntime(GROWING_LOOP, device, *runs)


def test_loop_states_may_swap(device):
    text = """(int64 n, bool go, int64 a, int64 b) => (int64 p, int64 q) {
        p, q = Loop(n, go, a, b) <body = f (int64 i, bool c, int64 x, int64 y) =>
            (bool c, int64 y, int64 z) { z = Add(x, y) }>
    }"""
    with load(text, device) as session:
        assert session.run(10, True, 0, 1) == [55, 89]


def test_a_loop_without_a_condition_ignores_that_of_its_body(device):
    text = """(int64 n) => (int64[?] steps) {
        steps = Loop(n, "") <body = f (int64 i, bool c) => (bool stop, int64 i) { stop = Not(c) }>
    }"""
    with load(text, device) as session:
        assert session.run(3)[0].tolist() == [0, 1, 2]


def test_the_slices_of_a_loop_keep_one_shape(device):
    text = """(int64 n) => (int64[?, ?] y) <int64 zero = {0}, int64 one = {1}> {
        y = Loop(n, "") <body = f (int64 i, bool c) => (bool c, int64[?] r) {
            r = Range(zero, i, one)
        }>
    }"""
    with load(text, device) as session, pytest.raises(Error, match=r"slices of shape \[0\]"):
        session.run(2)


def test_scan_follows_its_axes_and_directions(device, rng):
    text = """(float[2] h, float[2, T] a, float[T, 2] b) =>
            (float[2] last, float[2, T] y, float[T, 2] z) {
        last, y, z = Scan(h, a, b) <num_scan_inputs=2, scan_input_axes=[-1, 0],
            scan_input_directions=[0, 1], scan_output_axes=[1, 0], scan_output_directions=[0, 1],
            body = f (float[2] s, float[2] p, float[2] q) => (float[2] t, float[2] u, float[2] v) {
                u = Mul(s, p)
                t = Add(u, q)
                v = Sub(t, h)
            }>
    }"""
    runs = [[rng.random(2), rng.random((2, n)), rng.random((n, 2))] for n in (4, 1)]
    check_against_onnxruntime(text, device, *runs)


def test_functions_take_attributes_defaults_and_optional_inputs(device):
    text = """(float[2, 3] x, float top) => (float[2, 3] y) {
        a = local.Outer<slope=0.5>(x, top)
        b = local.Outer(x)
        y = Sub(a, b)
    }
    function Outer <slope> (x, top) => (y) {
        three = Constant<value=float {3}>()
        a = Sub(x, three)
        b = local.Inner<alpha: float = @slope>(a)
        y = Clip(b, "", top)
    }
    function Inner <alpha: float = 0.25> (a) => (y) { y = LeakyRelu<alpha: float = @alpha>(a) }"""
    x = MATRIX - 3
    expected = np.minimum(np.where(x < 0, 0.5 * x, x), 1) - np.where(x < 0, 0.25 * x, x)
    with load(text, device) as session:
        np.testing.assert_array_equal(session.run(MATRIX, np.float32(1))[0], expected)


def test_a_function_that_calls_itself_is_refused():
    text = "(float x) => (float y) { y = local.F(x) } function F (x) => (y) { y = local.F(x) }"
    with pytest.raises(Error, match="nest deeper than 32"):
        load(text)


def test_functions_cannot_expand_without_bound():
    text = "(float x) => (float y) { y = local.F30(x) } function F0 (x) => (y) { y = Identity(x) }"
    for i in range(30):
        text += f" function F{i + 1} (x) => (y) {{ t = local.F{i}(x) y = local.F{i}(t) }}"
    with pytest.raises(Error, match=r"expand to more than \d+ nodes"):
        load(text)
