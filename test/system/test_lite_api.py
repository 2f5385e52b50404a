"""The OH_AI API on model files, against ONNX Runtime and NumPy."""

import ctypes as c
import functools
import re

import numpy as np
import ohnn
import onnx_text
import pytest
from apps import DIGITS
from tflite_models import fed, single

NNRT, ERROR = 60, -1
DTYPES = {30: "?", 32: "i1", 33: "i2", 34: "i4", 35: "i8", 37: "u1", 38: "u2", 39: "u4", 40: "u8"}
DTYPES |= {42: "f2", 43: "f4", 44: "f8"}


class Array(c.Structure):
    _fields_ = (("count", c.c_size_t), ("handles", c.POINTER(c.c_void_p)))

    def __iter__(self):
        return map(c.c_void_p, self.handles[: self.count])


class ShapeInfo(c.Structure):
    _fields_ = (("rank", c.c_size_t), ("dims", c.c_int64 * 32))


class NodeInfo(c.Structure):
    _fields_ = (("name", c.c_char_p), ("type", c.c_char_p))


Callback = c.CFUNCTYPE(c.c_bool, Array, Array, NodeInfo)


@functools.cache
def library():
    return c.CDLL(ohnn.LIBRARY_DIR / "libmindspore_lite_ndk.so")


def call(name, *arguments, gives=c.c_int32):
    function = library()[f"OH_AI_{name}"]
    function.restype = gives
    result = function(*arguments)
    return c.c_void_p(result) if gives is c.c_void_p else result


def shape_of(tensor):
    rank = c.c_size_t()
    return call("TensorGetShape", tensor, c.byref(rank), gives=c.POINTER(c.c_int64))[: rank.value]


def value_of(tensor):
    """None if it has no data."""
    data = call("TensorGetData", tensor, gives=c.c_void_p)
    if not data:
        return None
    content = c.string_at(data, call("TensorGetDataSize", tensor, gives=c.c_size_t))
    dtype = DTYPES[call("TensorGetDataType", tensor)]
    return np.frombuffer(content, dtype).reshape(shape_of(tensor))


class Model:
    def __init__(self, data, device=None, **extensions):
        info = call("DeviceInfoCreate", NNRT if device else 0, gives=c.c_void_p)
        if device:
            call("DeviceInfoSetDeviceId", info, c.c_size_t(ohnn.devices()[device]))
        for name, value in extensions.items():
            size = c.c_size_t(len(value))
            assert call("DeviceInfoAddExtension", info, name.encode(), value, size) == 0
        context = call("ContextCreate", gives=c.c_void_p)
        call("ContextAddDeviceInfo", context, info)
        self.handle = call("ModelCreate", gives=c.c_void_p)
        assert call("ModelBuild", self.handle, data, c.c_size_t(len(data)), 0, context) == 0
        self.inputs = call("ModelGetInputs", self.handle, gives=Array)
        self.outputs = call("ModelGetOutputs", self.handle, gives=Array)

    def __del__(self):
        call("ModelDestroy", c.byref(self.handle))

    def resize(self, *shapes):
        infos = (ShapeInfo * len(shapes))(*((len(shape), tuple(shape)) for shape in shapes))
        return call("ModelResize", self.handle, self.inputs, infos, c.c_size_t(len(shapes)))

    def predict(self, *values, before=None, after=None):
        for tensor, value in zip(self.inputs, values, strict=True):
            assert call("TensorGetDataSize", tensor, gives=c.c_size_t) == value.nbytes
            data = call("TensorGetMutableData", tensor, gives=c.c_void_p)
            c.memmove(data, value.tobytes(), value.nbytes)
        outputs = Array()
        callbacks = (each and Callback(each) for each in (before, after))
        assert call("ModelPredict", self.handle, self.inputs, c.byref(outputs), *callbacks) == 0
        return [value_of(tensor) for tensor in outputs]


def encode(text):
    return onnx_text.parse(text).SerializeToString()


def test_digits_at_each_batch_size(device, rng):
    data = (DIGITS / "digits.onnx").read_bytes()
    model, oracle = Model(data, device), onnx_text.open_in_onnxruntime(data)
    assert [shape_of(tensor) for tensor in model.inputs] == [[-1, 1, 8, 8]]
    for batch in (1, 5, 2):
        images = rng.random((batch, 1, 8, 8), np.float32)
        assert model.resize(images.shape) == 0
        assert model.resize([batch, 1, 16, 16]) == ERROR
        assert [shape_of(tensor) for tensor in model.outputs] == [[batch, 10]]
        expected = oracle.run(None, {"image": images})
        np.testing.assert_allclose(model.predict(images), expected, atol=1e-5)
        np.testing.assert_allclose(model.predict(images, after=lambda *_: 1), expected, atol=1e-5)


def test_a_fixed_shape_can_be_resized_even_from_a_cache(rng, tmp_path):
    # The import folds the Shape, so the graph as it was first built would divide by 6.
    data = encode("""(float[2, 3] x) => (float[2, 3] y) {
        size = Size(x)
        count = Cast<to = 1>(size)
        y = Div(x, count)
    }""")
    for _ in range(2):
        model = Model(data, "cpu", CachePath=bytes(tmp_path), CacheVersion=b"1")
        assert list(tmp_path.iterdir())
        for shape in ([4, 5], [2, 3]):
            x = rng.random(shape, np.float32)
            assert model.resize(shape) == 0
            assert [shape_of(tensor) for tensor in model.outputs] == [shape]
            for after in (None, lambda *_: True):
                np.testing.assert_allclose(model.predict(x, after=after), [x / x.size], rtol=1e-6)


def test_a_resize_checks_the_inputs_against_each_other():
    model = Model(encode("(float[n] a, float[m] b) => (float[k] y) { y = Add(a, b) }"))
    assert model.resize([2], [3]) == ERROR
    assert model.resize([1], [3]) == 0
    assert [shape_of(tensor) for tensor in model.outputs] == [[3]]


def test_an_output_may_depend_on_the_data():
    model = Model(encode("(float[4] x) => (int64[1, n] y) { y = NonZero(x) }"))
    for values in ([0, 1, 0, 0], [1, 1, 0, 1], [1, 0, 0, 0]):
        x = np.float32(values)
        np.testing.assert_array_equal(model.predict(x)[0], np.nonzero(x))


@pytest.mark.parametrize("dtype", DTYPES.values())
def test_each_type_has_its_number(dtype):
    x = np.array([1, 0, 1], dtype)
    name = {"float32": "float", "float64": "double"}.get(x.dtype.name, x.dtype.name)
    model = Model(encode(f"({name}[3] x) => ({name}[3] y) {{ y = Identity(x) }}"))
    np.testing.assert_array_equal(model.predict(x)[0], x, strict=True)


def test_callbacks_see_each_node():
    graph = onnx_text.parse("""(float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> {
        product = Mul(x, w)
        y = Abs(product)
    }""")
    graph.graph.node[0].name = "scale"
    seen = []

    def watch(when):
        def callback(inputs, outputs, node):
            values = [np.asarray(value_of(tensor)).tolist() for tensor in (*inputs, *outputs)]
            seen.append((when, node.name, node.type, values, list(map(shape_of, outputs))))
            return False

        return callback

    model = Model(graph.SerializeToString())
    (y,) = model.predict(np.float32([1, -1, 2]), before=watch("before"), after=watch("after"))
    assert y.tolist() == [1, 2, 6]
    assert seen == [
        ("before", b"scale", b"Mul", [[1, -1, 2], [1, 2, 3], None], [[3]]),
        ("after", b"scale", b"Mul", [[1, -1, 2], [1, 2, 3], [1, -2, 6]], [[3]]),
        ("before", b"Abs-1", b"Abs", [[1, -2, 6], None], [[3]]),
        ("after", b"Abs-1", b"Abs", [[1, -2, 6], [1, 2, 6]], [[3]]),
    ]


def test_a_tflite_or_ms_model_can_be_resized(rng):
    rectifier = single("RELU", fed(np.zeros((3, 17), np.float32))).model.bytes()
    stored = np.load(ohnn.ROOT / "test/data/mindspore/cases.npz")
    (converted,) = (stored[name] for name in stored if re.fullmatch(r"RELU-\d+/model", name))
    for data in (rectifier, converted.tobytes()):
        model, x = Model(data), rng.standard_normal((2, 5, 4), np.float32)
        assert model.resize(x.shape) == 0
        np.testing.assert_array_equal(model.predict(x)[0], np.maximum(x, 0), strict=True)
