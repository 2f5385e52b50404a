"""nnrt.onnxruntime, side by side with ONNX Runtime."""

import json
import os
import pickle
import queue
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import numpy_helper
from onnx_text import parse

import nnrt
import nnrt.onnxruntime

pytestmark = pytest.mark.usefixtures("in_empty_folder")

X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(params=[onnxruntime, nnrt.onnxruntime], ids=["theirs", "ours"])
def ort(request):
    return request.param


def model():
    proto = parse(
        "(float[N, 3] x, float[3] b) => (float[N, 3] y, float[N, 3] z) { y = Add(x, b) z = Neg(x) }"
    )
    proto.graph.initializer.append(numpy_helper.from_array(np.ones(3, np.float32), "b"))
    Path("model.onnx").write_bytes(proto.SerializeToString())
    return "model.onnx"


def described(values):
    return [(value.name, value.type, value.shape) for value in values]


@pytest.mark.parametrize("form", [str, Path, lambda path: Path(path).read_bytes()])
def test_a_session(ort, form):
    session = ort.InferenceSession(form(model()), providers=["CPUExecutionProvider"])
    assert described(session.get_inputs()) == [("x", "tensor(float)", ["N", 3])]
    assert described(session.get_overridable_initializers()) == [("b", "tensor(float)", [3])]
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert session.get_provider_options() == {"CPUExecutionProvider": {}}
    assert session._model_path == ("model.onnx" if form in (str, Path) else None)
    for feeds, expected in [({}, X + 1), ({"b": X[1]}, X + X[1]), ({}, X + 1)]:
        np.testing.assert_array_equal(session.run(["z", "y"], {"x": X} | feeds), [-X, expected])


def test_an_initializer_is_fed_after_a_cache_and_not_after_the_file_changes():
    path = model()
    for _ in range(2):
        session = nnrt.Session(path, cache_dir="cache")
        np.testing.assert_array_equal(session.run(["y"], {"x": X, "b": [0, 0, 0]}), [X])
    with pytest.raises(nnrt.Error, match="can no longer be fed"):
        pickle.loads(pickle.dumps(session)).run(None, {"x": X, "b": X[0]})
    session = nnrt.Session(path)
    os.utime(path, ns=(0, 0))
    with pytest.raises(nnrt.Error, match="overwritten"):
        session.run(None, {"x": X, "b": X[0]})


def test_values_and_bindings(ort):
    session, x, z = ort.InferenceSession(model()), X.copy(), np.zeros_like(X)
    value = ort.OrtValue.ortvalue_from_numpy(x)
    assert (value.shape(), value.data_type(), value.element_type()) == ([2, 3], "tensor(float)", 1)
    assert (value.device_name(), value.data_ptr()) == ("cpu", x.ctypes.data)
    np.testing.assert_array_equal(session.run(["z"], {"x": value}), [-X])
    np.testing.assert_array_equal(session.run_with_ort_values(["z"], {"x": value})[0].numpy(), -X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("z", "cpu", 0, 1, z.shape, z.ctypes.data)
    binding.bind_output("y")
    value.update_inplace(2 * X)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(z, -2 * X)
    np.testing.assert_array_equal(binding.copy_outputs_to_cpu(), [z, 2 * X + 1])
    binding.bind_ortvalue_output("z", ort.OrtValue.ortvalue_from_shape_and_type([1, 3], np.float32))
    with pytest.raises(RuntimeError):
        session.run_with_iobinding(binding)


def test_run_async(ort):
    options, replies = ort.SessionOptions(), queue.Queue()
    options.intra_op_num_threads = 2
    session = ort.InferenceSession(model(), options)
    for x in (X, X.T.copy()):
        session.run_async(["z"], {"x": x}, lambda *reply: replies.put(reply), "mine")
        results, data, fault = replies.get(timeout=60)
        assert (data, bool(fault), len(results)) == ("mine", x is not X, x is X)


def test_options_that_act(ort):
    options = ort.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, "run"
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = "again.onnx"
    options.add_free_dimension_override_by_name("N", 2)
    session = ort.InferenceSession(model(), options)
    assert session.get_inputs()[0].shape == [2, 3]
    session.run(None, {"x": X})
    events = json.loads(Path(session.end_profiling()).read_text())
    assert {e["args"]["op_name"] for e in events if e["cat"] == "Node"} == {"Add", "Neg"}
    assert "model_run" in {event["name"] for event in events}
    np.testing.assert_array_equal(ort.InferenceSession("again.onnx").run(["z"], {"x": X}), [-X])
    with pytest.raises(AttributeError):
        options.intra_op_threads = 1


def test_exceptions(ort):
    errors, session = ort.capi.onnxruntime_pybind11_state, ort.InferenceSession(model())
    stopped = ort.RunOptions()
    stopped.terminate = True
    for kind, call in [
        (errors.NoSuchFile, lambda: ort.InferenceSession("absent.onnx")),
        (errors.InvalidProtobuf, lambda: ort.InferenceSession(b"\xff" * 9)),
        (errors.InvalidArgument, lambda: session.run(None, {"x": np.float64(X)})),
        (errors.InvalidArgument, lambda: session.run(None, {"x": X, "absent": X})),
        (errors.InvalidArgument, lambda: session.run(["absent"], {"x": X})),
        (ValueError, lambda: session.run(None, {})),
        (errors.Fail, lambda: session.run(None, {"x": X}, stopped)),
    ]:
        with pytest.raises(kind):
            call()


def test_what_would_change_an_answer_raises():
    ort = nnrt.onnxruntime
    for call in (
        lambda: ort.SessionOptions().add_initializer("b", ort.OrtValue.ortvalue_from_numpy(X)),
        lambda: ort.SessionOptions().register_custom_ops_library("ops.so"),
        lambda: ort.OrtValue.ortvalue_from_numpy(X, "cuda"),
    ):
        with pytest.raises(NotImplementedError):
            call()


LIBRARY = """
import importlib.metadata, importlib.util, multiprocessing, sys
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession

def owner():
    return InferenceSession.__module__.split(".")[0]

if __name__ == "__main__":
    assert importlib.util.find_spec("onnxruntime")
    assert importlib.metadata.version("onnxruntime") == onnxruntime.__version__
    from onnxruntime.transformers.io_binding_helper import TypeHelper
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        dtype = TypeHelper.ort_type_to_numpy_type("tensor(float)")
        print(owner(), pool.apply(owner), sys.argv[1], dtype.__name__)
"""


def python(*words, path):
    environment = os.environ | {"PYTHONPATH": f"{Path(nnrt.__file__).parents[1]}:{path}"}
    command = sys.executable, "-S", "-m", "nnrt.onnxruntime", *words
    return subprocess.check_output(command, env=environment, text=True, timeout=120)


@pytest.mark.parametrize("words", [["library.py"], ["-m", "library"]])
def test_a_script_needs_no_onnx_runtime(words):
    Path("library.py").write_text(LIBRARY)
    Path("packages").mkdir()
    for path in Path(np.__file__).parents[1].glob("numpy*"):
        Path("packages", path.name).symlink_to(path)
    assert python(*words, "word", path="packages") == "nnrt nnrt word float32\n"


def test_its_quantiser_still_imports_and_a_seed_holds():
    text = "() => (float[4] y) { y = RandomNormal<shape=[4]>() }"
    Path("noise.onnx").write_bytes(parse(text).SerializeToString())
    Path("script.py").write_text(
        "import onnxruntime as ort, onnxruntime.quantization\n"
        "ort.set_seed(3)\n"
        "print(ort.get_build_info(), ort.InferenceSession('noise.onnx').run(None, {}))"
    )
    first, second = (python("script.py", path=Path(np.__file__).parents[1]) for _ in range(2))
    assert first == second and first.startswith("nnrt ")
