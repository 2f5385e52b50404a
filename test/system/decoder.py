"""A small decoder whose cache grows by Concat."""

from functools import cache

import numpy as np
from onnx import numpy_helper
from onnx_text import parse

LAYERS, HEADS, SHARED, SIZE = 3, 4, 2, 16
WIDTH = HEADS * SIZE

# As PyTorch exports it: the shapes are computed, and heads are shared by Expand.
LAYER = """
    square# = Pow(x#, two)
    mean# = ReduceMean(square#, last)
    padded# = Add(mean#, epsilon)
    root# = Sqrt(padded#)
    normal# = Div(x#, root#)
    q# = MatMul(normal#, wq#)
    q_split# = Reshape(q#, split)
    q_heads# = Transpose<perm=[0, 2, 1, 3]>(q_split#)
    q_turned# = local.Turn(q_heads#, cos, sin)
    k# = MatMul(normal#, wk#)
    k_split# = Reshape(k#, split)
    k_heads# = Transpose<perm=[0, 2, 1, 3]>(k_split#)
    k_turned# = local.Turn(k_heads#, cos, sin)
    v# = MatMul(normal#, wv#)
    v_split# = Reshape(v#, split)
    v_heads# = Transpose<perm=[0, 2, 1, 3]>(v_split#)
    keys# = Concat<axis=2>(past_keys#, k_turned#)
    values# = Concat<axis=2>(past_values#, v_heads#)
    all_keys# = local.Share(keys#)
    all_values# = local.Share(values#)
    columns# = Transpose<perm=[0, 1, 3, 2]>(all_keys#)
    product# = MatMul(q_turned#, columns#)
    scores# = Div(product#, four)
    seen# = Where(visible, scores#, least)
    weights# = Softmax(seen#)
    mixed# = MatMul(weights#, all_values#)
    rows# = Transpose<perm=[0, 2, 1, 3]>(mixed#)
    joined# = Reshape(rows#, join)
    update# = MatMul(joined#, wo#)
"""

FUNCTIONS = f"""
    function Turn(x, cos, sin) => (y) {{
        zero = Constant<value_ints=[0]>()
        half = Constant<value_ints=[{SIZE // 2}]>()
        whole = Constant<value_ints=[{SIZE}]>()
        last = Constant<value_ints=[-1]>()
        low = Slice(x, zero, half, last)
        high = Slice(x, half, whole, last)
        negated = Neg(high)
        turned = Concat<axis=-1>(negated, low)
        along = Mul(x, cos)
        across = Mul(turned, sin)
        y = Add(along, across)
    }}
    function Share(x) => (y) {{
        axis = Constant<value_ints=[2]>()
        copies = Constant<value_ints=[{HEADS // SHARED}]>()
        heads = Constant<value_ints=[{HEADS}]>()
        batch = Shape<end=1>(x)
        outer = Shape<end=2>(x)
        inner = Shape<start=2>(x)
        wide = Concat<axis=0>(outer, copies, inner)
        flat = Concat<axis=0>(batch, heads, inner)
        single = Unsqueeze(x, axis)
        repeated = Expand(single, wide)
        y = Reshape(repeated, flat)
    }}
"""


@cache
def decoder():
    caches = [f"{kind}{layer}" for layer in range(LAYERS) for kind in ("keys", "values")]
    past = ", ".join(f"float[B, {SHARED}, P, {SIZE}] past_{name}" for name in caches)
    present = ", ".join(f"float[B, {SHARED}, N, {SIZE}] {name}" for name in caches)
    layers = "".join(
        LAYER.replace("#", str(i)) + f"x{i + 1} = Add(x{i}, update{i})" for i in range(LAYERS)
    )
    model = parse(f"""
        (float[B, T, {WIDTH}] x0, {past}) => (float[B, T, {WIDTH}] x{LAYERS}, {present})
        <float two = {{2}}, float four = {{4}}, float epsilon = {{1e-5}}, float least = {{-3e38}},
         int64 zero = {{0}}, int64 one = {{1}}, int64 third = {{2}}, int64[1] last = {{-1}},
         int64[4] split = {{0, 0, -1, {SIZE}}}, int64[3] join = {{0, 0, -1}}> {{
            x_shape = Shape(x0)
            past_shape = Shape(past_keys0)
            fed = Gather(x_shape, one)
            before = Gather(past_shape, third)
            after = Add(before, fed)
            fed_places = Range(before, after, one)
            all_places = Range(zero, after, one)
            column = Unsqueeze(fed_places, last)
            visible = LessOrEqual(all_places, column)
            real_places = Cast<to=1>(column)
            angles = Mul(real_places, rates)
            cos = Cos(angles)
            sin = Sin(angles)
            {layers}
        }} {FUNCTIONS}""")
    rng = np.random.default_rng(0)
    weights = {"rates": np.tile(0.5 ** np.arange(SIZE // 2), 2)}
    for layer in range(LAYERS):
        for name, heads in {"q": HEADS, "k": SHARED, "v": SHARED, "o": HEADS}.items():
            weights[f"w{name}{layer}"] = rng.standard_normal((WIDTH, heads * SIZE)) / WIDTH**0.5
    for name, values in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(values), name))
    return model.SerializeToString()
