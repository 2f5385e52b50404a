"""Outputs that are the next run's inputs, in Python and in the C API."""

import copy
import ctypes
from contextlib import ExitStack
from ctypes import c_size_t, c_void_p

import numpy as np
import ohnn
import pytest
from decoder import LAYERS, SHARED, SIZE, WIDTH, decoder
from onnx_text import load, open_in_onnxruntime, parse

import nnrt

CACHES = {f"past_{kind}{i}": f"{kind}{i}" for i in range(LAYERS) for kind in ("keys", "values")}
TOTAL = """(float[3] x, float[3] before) => (float[3] after, float[3] y) {
    after = Add(x, before)
    y = Neg(after)
}"""
LOG = """(float[2, N] past, float[2, T] x, int64 i) => (float[2, M] all, float[2] y) {
    all = Concat<axis=1>(past, x)
    y = Gather<axis=1>(all, i)
}"""


def session_of(text, device="cpu"):
    return nnrt.Session(parse(text).SerializeToString(), device=device)


class Conversation:
    """A stream beside ONNX Runtime, which is fed its caches by hand."""

    def __init__(self, stream, caches):
        self.stream, self.caches = stream, caches
        self.oracle = open_in_onnxruntime(decoder())

    def feed(self, rng, *counts):
        for tokens in counts:
            batch = len(self.caches["past_keys0"])
            x = {"x0": np.float32(rng.standard_normal((batch, tokens, WIDTH)))}
            expected, *caches = self.oracle.run(None, x | self.caches)
            self.caches = dict(zip(CACHES, caches, strict=True))
            np.testing.assert_allclose(self.stream.run(None, x), [expected], 0, 2e-5)
        for name, value in self.stream.save().items():
            np.testing.assert_allclose(value, self.caches[name], 0, 2e-5, strict=True)


@pytest.mark.parametrize("batch", [1, 2])
def test_a_decoders_cache_grows_and_is_cut_copied_and_reset(rng, device, batch):
    empty = dict.fromkeys(CACHES, np.zeros((batch, SHARED, 0, SIZE), np.float32))
    session = nnrt.Session(decoder(), device=device)
    talk = Conversation(session.stream(CACHES, empty if batch > 1 else None), empty)
    talk.feed(rng, 3, *[1] * 25, 40, 1)
    branch = Conversation(copy.copy(talk.stream), talk.caches)
    saved = talk.stream.save(), talk.caches
    for length in (30, 0):
        talk.stream.cut(length, axis=2)
        talk.caches = {name: value[:, :, :length] for name, value in talk.caches.items()}
        talk.feed(rng, 2, 1, 1)
    branch.feed(rng, 1, 1)
    talk.stream.load(saved[0])
    talk.caches = saved[1]
    talk.feed(rng, 1, 5)
    for each in (talk, branch):
        each.stream.reset()
        each.caches = empty
        each.feed(rng, 1, 1)


@pytest.mark.parametrize("name", ["cpu", "reference", "npu-emulated"])
def test_a_recurrent_state(name):
    stream = session_of(TOTAL, name).stream({"before": "after"}, {"before": [1, 2, 3]})
    for _ in range(2):
        results = [stream.run(["y"], {"x": [1, 1, 1]})[0] for _ in range(4)]
        np.testing.assert_array_equal(results, -np.add.outer([1, 2, 3, 4], [1, 2, 3]))
        stream.reset()


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize(
    "reader",
    [
        "y = Neg(all)",
        "y = Identity(all)",
        "y = Identity(past)",
        "t = Transpose(past) y = Relu(t)",
        "y = Reshape(all, flat)",
        "y = ReduceSum(all, flat)",
        "found = NonZero(all) y = Cast<to=1>(found)",
        "found = NonZero(x) n = Cast<to=1>(found) s = ReduceSum(n) y = Add(all, s)",
    ],
)
def test_all_readers_see_a_state_that_grows_in_place(rng, axis, reader):
    text = f"""(float[A, B, C] past, float[D, E, F] x) => (float[?, ?, ?] all, float[] y)
            <int64[1] flat = {{-1}}> {{
        new = Relu(x)
        all = Concat<axis={axis}>(past, new)
        {reader}
    }}"""
    oracle = open_in_onnxruntime(parse(text).SerializeToString())

    def values(extent):
        return np.float32(rng.integers(-3, 4, np.where(np.arange(3) == axis, extent, [2, 3, 4])))

    past = values(1)
    stream = session_of(text).stream({"past": "all"}, {"past": past})
    for extent in (1, 2, 1, 11, 1, 1, 30, 1):
        x = values(extent)
        past, y = oracle.run(None, {"past": past, "x": x})
        np.testing.assert_array_equal(stream.run(None, {"x": x})[0], y, strict=True)
        np.testing.assert_array_equal(stream.save()["past"], past, strict=True)
    stream.cut(1, other := (axis + 1) % 3)
    np.testing.assert_array_equal(stream.save()["past"], past.take([0], other), strict=True)


def test_a_call_that_fails_changes_nothing(device):
    stream = session_of(LOG, device).stream({"past": "all"})
    for step in range(3):
        stream.run(None, {"x": [[step], [-step]], "i": 0})
    for fault, call in {
        "indices": lambda: stream.run(None, {"x": [[7], [7]], "i": 9}),
        "unknown inputs": lambda: stream.run(None, {"x": [[7], [7]], "i": 0, "past": 0}),
        "unknown output": lambda: stream.run(["all"], {"x": [[7], [7]], "i": 0}),
        "to 4 along axis 1": lambda: stream.cut(4, 1),
        "to 1 along axis 0": lambda: stream.cut(1, 0),
        "expected the states": lambda: stream.load({}),
        r"found FLOAT32 \[3, 1\]": lambda: stream.load({"past": np.zeros((3, 1), "f")}),
    }.items():
        with pytest.raises(nnrt.Error, match=fault):
            call()
    assert stream.run(None, {"x": [[3], [-3]], "i": -1})[0].tolist() == [3, -3]
    assert stream.save()["past"].tolist() == [[0, 1, 2, 3], [0, -1, -2, -3]]


@pytest.mark.parametrize(
    ("states", "first", "fault"),
    [
        ({"absent": "all"}, None, "not among the inputs"),
        ({"past": "absent"}, None, "not among the outputs"),
        ({"past": "all"}, {"x": 0}, "not among the states"),
        ({"past": "y"}, None, "cannot feed"),
        ({"past": "all", "x": "all"}, None, "is a state already"),
    ],
)
def test_pairs_that_are_refused(states, first, fault):
    with pytest.raises(nnrt.InvalidError, match=fault):
        session_of(LOG).stream(states, first)


def test_the_c_api(device):
    zero = c_size_t(0)
    with load(LOG, device) as session, ExitStack() as stack:
        executor = session.executor

        def tensor(index, values):
            return session._feed(stack, index, np.asarray(values, session.inputs[index].dtype))

        def run(x, past=None, y=None):
            y = y or session._tensor(stack, "Output", 1, 8)
            inputs = (c_void_p * 3)(past, x and tensor(1, x), tensor(2, 0))
            outputs = (c_void_p * 2)(None, y)
            ohnn.call("OH_NNExecutor_RunSync", executor, inputs, c_size_t(3), outputs, c_size_t(2))
            return session._read(y).tolist()

        def state():
            copied = ohnn.handle("NNRT_CopyState", executor, zero)
            stack.callback(ohnn.call, "OH_NNTensor_Destroy", ctypes.byref(copied))
            return session._read(copied).tolist()

        with pytest.raises(ohnn.Error, match="is not a state"):
            state()
        ohnn.call("NNRT_KeepState", executor, zero, zero, tensor(0, np.zeros((2, 0))))
        assert run([[1, 2], [3, 4]]) == run([[5], [6]]) == [1, 3]
        with pytest.raises(ohnn.Error, match="is a state, and must be NULL"):
            run([[7], [7]], past=tensor(0, [[7], [7]]))
        with pytest.raises(ohnn.Error, match='"x" is NULL'):
            run(None)
        with pytest.raises(ohnn.Error, match="is too small"):
            run([[7], [7]], y=session._tensor(stack, "Output", 1, 4, np.zeros(1, np.float32)))
        assert state() == [[1, 2, 5], [3, 4, 6]]
        ohnn.call("NNRT_CutState", executor, zero, c_size_t(1), c_size_t(1))
        run([[8], [9]])
        assert state() == [[1, 8], [3, 9]]
        ohnn.call("NNRT_SetState", executor, zero, tensor(0, [[-1], [-2]]))
        assert run([[0], [0]]) == [-1, -2]
        ohnn.call("NNRT_ResetStates", executor)
        assert state() == [[], []]


def test_a_run_that_creates_its_outputs(device):
    """Their sizes depend on data, and one of them is a state."""
    text = LOG.replace("float[2] y", "int64[2, K] y").replace(
        "Gather<axis=1>(all, i)", "NonZero(x)"
    )
    with load(text, device) as session, ExitStack() as stack:
        first = session._feed(stack, 0, np.zeros((2, 0), np.float32))
        ohnn.call("NNRT_KeepState", session.executor, c_size_t(0), c_size_t(0), first)
        for x in np.float32([[[0, 1], [2, 3]], [[0, 0], [0, 0]]]):
            inputs = (c_void_p * 3)(
                None, session._feed(stack, 1, x), session._feed(stack, 2, np.int64(0))
            )
            outputs = (c_void_p * 2)(1, 1)
            arguments = session.executor, inputs, c_size_t(3), outputs
            with pytest.raises(ohnn.Error, match="output"):
                ohnn.call("NNRT_RunAndCreateOutputs", *arguments, c_size_t(1))
            ohnn.call("NNRT_RunAndCreateOutputs", *arguments, c_size_t(2))
            y = c_void_p(outputs[1])
            assert outputs[0] is None
            np.testing.assert_array_equal(session._read(y), np.nonzero(x))
            ohnn.call("OH_NNTensor_Destroy", ctypes.byref(y))
