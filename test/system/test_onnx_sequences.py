"""Sequences and optionals inside a graph, against ONNX Runtime."""

import numpy as np
import pytest
from ohnn import Error
from onnx_text import check_against_onnxruntime, load

HEAD = """(float[A, B, C] x, int64 i) => (float[] y)
    <int64 zero = {0}, int64 one = {1}, int64 two = {2},
     int64[3] sizes = {1, 0, 3}, int64[1] first = {0}>"""
# It collects x, x + 1 and so on, cut ever longer on the axis.
LOOP = """empty = SequenceEmpty()
    count = Add(i, two)
    s = Loop(count, "", empty) <body = step (int64 k, bool go, seq(float[]) before)
            => (bool more, seq(float[]) after) {{
        more = Identity(go)
        real = Cast<to=1>(k) moved = Add(x, real)
        next = Add(k, one) end = Unsqueeze(next, first) axis = Constant<value_ints=[{axis}]>()
        cut = Slice(moved, first, end, axis)
        after = SequenceInsert(before, {item})
    }}>"""
SOURCES = {
    "list": "n = Neg(x) s = SequenceConstruct(x, n, x)",
    "ones": "s = SplitToSequence<axis=1>(x)",
    "unbound": "s = SplitToSequence<axis=-1, keepdims=0>(x)",
    "pairs": "s = SplitToSequence<axis=2>(x, two)",
    "sizes": "s = SplitToSequence<axis=1>(x, sizes)",
    "loop": LOOP.format(axis=1, item="cut"),
    "reversed loop": LOOP.format(axis=1, item="moved, zero"),
    "branch": """c = Equal(i, one) pieces = SplitToSequence<axis=1>(x) s = If(c) <
        then_branch = a () => (seq(float[]) p) { p = Identity(pieces) },
        else_branch = b () => (seq(float[]) q) { q = SequenceConstruct(x, x, x) }>""",
}


def check(nodes, rng, device):
    feeds = [[rng.standard_normal((2, 4, width)), i] for width, i in [(5, 0), (6, 1), (7, 2)]]
    check_against_onnxruntime(f"{HEAD} {{ {nodes} }}", device, *feeds)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "reader",
    [
        "y = SequenceAt(s, i)",
        "y = SequenceAt(s, one)",
        "back = Sub(zero, i) y = SequenceAt(s, back)",
        "length = SequenceLength(s) y = Cast<to=1>(length)",
        "t = SequenceErase(s, i) y = SequenceAt(t, zero)",
        "last = SequenceAt(s, zero) t = SequenceInsert(s, last, i) y = SequenceAt(t, two)",
        "t = SequenceErase(s) minus = Neg(one) y = SequenceAt(t, minus)",
    ],
)
def test_items(rng, device, source, reader):
    check(f"{SOURCES[source]} {reader}", rng, device)


@pytest.mark.parametrize(
    ("source", "attributes"),
    [
        *((source, "axis=1") for source in ("list", "ones", "sizes", "loop", "branch")),
        ("pairs", "axis=-1"),
        ("list", "axis=-1, new_axis=1"),
        *(("unbound", f"axis={axis}, new_axis=1") for axis in (0, 1, -1)),
        *(("reversed loop", f"axis={axis}") for axis in (0, 2)),
    ],
)
def test_joining(rng, device, source, attributes):
    check(f"{SOURCES[source]} y = ConcatFromSequence<{attributes}>(s)", rng, device)


def test_an_optional_through_branches(rng, device):
    nodes = """c = Equal(i, one)
        o = If(c) <then_branch = a () => (optional(float[]) p) { p = Optional(x) },
                   else_branch = b () => (optional(float[]) q) { q = Optional<type = float[]>() }>
        has = OptionalHasElement(o)
        y = If(has) <then_branch = d () => (float[] r) { r = OptionalGetElement(o) },
                     else_branch = e () => (float[] t) { t = Neg(x) }>"""
    check(nodes, rng, device)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (SOURCES["pairs"] + " y = SequenceAt(s, i)", "outside the sequence"),
        (SOURCES["list"] + " y = SequenceAt(s, i)", "outside the sequence"),
        (SOURCES["loop"] + " y = ConcatFromSequence<axis=0>(s)", "differ on axis 1"),
        (SOURCES["list"] + " y = Neg(s)", "must be a tensor"),
        (SOURCES["list"] + " y = Identity(s)", "only the inside of a model"),
        ("y = SequenceAt(x, i)", "must be a sequence"),
        ("s = SplitToSequence(x, sizes) y = SequenceAt(s, zero)", "must add up"),
        ("o = Optional<type = float[]>() y = OptionalGetElement(o)", "is empty"),
    ],
)
def test_faults(device, nodes, cause):
    with pytest.raises(Error, match=cause), load(f"{HEAD} {{ {nodes} }}", device) as session:
        session.run(np.zeros((2, 4, 5), np.float32), np.int64(3))
