"""Shapes that a model computes from other shapes, which `cpu` settles as far as it can."""

import itertools

import numpy as np
import pytest
from ohnn import Error, Session
from onnx_text import open_in_onnxruntime, parse

# Entries of a shape: numbers, and the extents of x [A, 4, B] and of another input [C].
ENTRIES = {"a": "x, 0", "four": "x, 1", "b": "x, -1", "c": "other, 0"}
TARGETS = {
    "Reshape": [
        "a four b",
        "a b four",
        "b a 4",
        "a 2 2 b",
        "a 2 b 2",
        "a 2 b",
        "0 b 4",
        "a -1",
        "b -1",
        "a -1 b",
        "a c 4",
        "c 4 b",
        "a a 4",
    ],
    "Expand": ["a four b", "3 a 1 b", "b", "a", "b 4 a", "c 1 1", "c 1 four b", "2 4 b"],
}
SIZES = list(itertools.product([1, 2, 3], repeat=3))


def model(operator, target):
    nodes = ""
    for i, entry in enumerate(target.split()):
        if entry in ENTRIES:
            tensor, axis = ENTRIES[entry].split(", ")
            nodes += f"""s{i} = Shape({tensor}) i{i} = Constant<value_int={axis}>()
                g{i} = Gather(s{i}, i{i}) e{i} = Unsqueeze(g{i}, first) """
        else:
            nodes += f"e{i} = Constant<value_ints=[{entry}]>() "
    entries = ", ".join(f"e{i}" for i in range(len(target.split())))
    # PyTorch's `expand` takes -1 for 1.
    chosen = "Where(kept, one, listed)" if operator == "Expand" else "Identity(listed)"
    return parse(f"""(float[A, 4, B] x, float[C] other) => (float[] y, int64[?] extents)
            <int64[1] first = {{0}}, int64 one = {{1}}, int64 minus = {{-1}}> {{
        {nodes}
        listed = Concat<axis=0>({entries})
        kept = Equal(listed, minus)
        target = {chosen}
        y = {operator}(x, target)
        extents = Shape(y)
    }}""").SerializeToString()


@pytest.mark.parametrize(
    ("operator", "target"), [(name, target) for name in TARGETS for target in TARGETS[name]]
)
def test_answers_and_refusals_are_numpys(rng, operator, target):
    with Session(model(operator, target), "cpu") as session:
        for a, b, c in SIZES:
            x, other = np.float32(rng.standard_normal((a, 4, b))), np.zeros(c, np.float32)
            known = {"a": a, "four": 4, "b": b, "c": c, "0": a}
            shape = [known.get(entry) or int(entry) for entry in target.split()]
            try:
                expected = x.reshape(shape) if operator == "Reshape" else x * np.ones(shape, "f")
            except ValueError:
                with pytest.raises(Error, match="expected a shape"):
                    session.run(x, other)
                continue
            y, extents = session.run(x, other)
            np.testing.assert_array_equal(y, expected, strict=True)
            assert tuple(extents) == expected.shape


def test_an_empty_batch_keeps_its_other_extents():
    data = model("Reshape", "a 2 2 b")
    feeds = {"x": np.zeros((0, 4, 3), np.float32), "other": np.zeros(1, np.float32)}
    with Session(data, "cpu") as session:
        expected = open_in_onnxruntime(data).run(None, feeds)
        for result, value in zip(session.run(*feeds.values()), expected, strict=True):
            np.testing.assert_array_equal(result, value, strict=True)
