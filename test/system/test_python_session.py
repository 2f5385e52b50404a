"""nnrt.Session, side by side with ONNX Runtime's InferenceSession."""

import copy
import multiprocessing
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import command
import numpy as np
import ohnn
import onnx
import onnxruntime
import pytest
from apps import DIGITS, run
from onnx_text import parse

import nnrt

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PACKAGE_PATH = Path(nnrt.__file__).parents[1]
AFFINE = """(float[N, 3] x, int64 k) => (float[N, 3] y, int64 twice) <float[3] b = {1, 2, 3}> {
    y = Add(x, b)
    twice = Add(k, k)
}"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)
Y = [[1, 3, 5], [4, 6, 8]]
# It counts to n, and for a large n outlasts any test.
COUNTER = """(int64 n) => (float y) <float zero = {0}, float one = {1}> {
    y = Loop(n, "", zero) <body = step (int64 i, bool go, float a) => (bool more, float b) {
        more = Identity(go)
        b = Add(a, one)
    }>
}"""


def model(text=AFFINE):
    return parse(text).SerializeToString()


@pytest.fixture(scope="module")
def affine():
    return nnrt.Session(model())


def run_affine(session, x=X, k=1):
    return session.run(["y"], {"x": x, "k": k})[0].tolist()


def run_script(script):
    """In a new process, where `session` is COUNTER's."""
    Path("counter.onnx").write_bytes(model(COUNTER))
    opening = """
import os, signal, threading, time, nnrt
session = nnrt.Session("counter.onnx")
"""
    return run("timeout", 60, sys.executable, "-c", opening + script, PYTHONPATH=PACKAGE_PATH)


@pytest.mark.parametrize(
    "element",
    [
        "bool",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "float16",
        "float",
        "double",
    ],
)
def test_describes_and_carries_each_type_as_onnx_runtime_does(element):
    source = model(
        f"""({element}[N, ?, 3] x, {element} s, {element}[] any)
            => ({element}[N, M, 3] y, {element} t, {element}[] out) {{
            y = Identity(x) t = Identity(s) out = Identity(any)
        }}"""
    )
    ours, theirs = nnrt.Session(source), onnxruntime.InferenceSession(source)
    for side in ("get_inputs", "get_outputs"):
        found, expected = (
            [(arg.name, arg.type, arg.shape) for arg in getattr(session, side)()]
            for session in (ours, theirs)
        )
        assert found == expected
    x = np.arange(6).reshape(1, 2, 3).astype(ours.get_inputs()[0].dtype)
    feeds = {"x": x, "s": np.array(x.max()), "any": x[:, :0]}
    for found, expected in zip(ours.run(None, feeds), theirs.run(None, feeds), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_metadata_is_onnx_runtimes():
    proto = parse(AFFINE)
    proto.producer_name, proto.domain, proto.doc_string, proto.model_version = "p", "d", "说明", 7
    proto.graph.doc_string = "graph"
    onnx.helper.set_model_props(proto, {"names": "{0: 'cat'}", "stride": ""})
    source = proto.SerializeToString()
    expected = onnxruntime.InferenceSession(source).get_modelmeta()
    Path("model.onnx").write_bytes(source)
    command.nnrt("compile", "model.onnx", "-o", "model.nnrt")
    sessions = [nnrt.Session(source), nnrt.Session("model.nnrt")]
    sessions += [nnrt.Session("model.onnx", cache_dir="cache") for _ in range(2)]
    for session in (*sessions, pickle.loads(pickle.dumps(sessions[0]))):
        found = vars(session.get_modelmeta())
        assert found == {name: getattr(expected, name) for name in found}
        assert session.get_inputs()[0].shape == ["N", 3]


@pytest.mark.parametrize("form", [str, Path, Path.read_bytes, lambda p: bytearray(p.read_bytes())])
def test_opens_paths_and_bytes(form, device, rng):
    path = Path("模型 1.onnx")
    path.write_bytes((DIGITS / "digits.onnx").read_bytes())
    feeds = {"image": rng.random((3, 1, 8, 8), np.float32)}
    session = nnrt.Session(form(path), device=device)
    assert session.device == device
    assert session.get_inputs()[0].shape == ["batch", 1, 8, 8]
    expected = onnxruntime.InferenceSession(path).run(None, feeds)
    np.testing.assert_allclose(session.run(None, feeds), expected, atol=1e-5)


def test_takes_onnx_runtimes_arguments():
    options = onnxruntime.SessionOptions()
    session = nnrt.Session(model(), options, providers=[("CPUExecutionProvider", {})])
    assert session.get_providers() == ["CPUExecutionProvider"]
    found = session.run(output_names=["y"], input_feed={"x": X, "k": [1]}, run_options=None)
    assert found[0].tolist() == Y
    options.intra_op_num_threads = 5000
    with pytest.raises(nnrt.InvalidError, match=r"threads.*5000"):
        nnrt.Session(model(), options)
    with pytest.warns(UserWarning, match="CUDA"):
        nnrt.Session(model(), providers=["CUDAExecutionProvider"])


def test_an_option_that_would_replace_a_weight_raises():
    options = onnxruntime.SessionOptions()
    weight = onnxruntime.OrtValue.ortvalue_from_numpy(np.float32([7, 8, 9]))
    options.add_initializer("of_another_model", weight)
    assert run_affine(nnrt.Session(model(), options)) == Y
    options.add_initializer("b", weight)
    with pytest.raises(nnrt.UnsupportedError, match=r"add_initializer.*\['b'\]"):
        nnrt.Session(model(), options)
    options = onnxruntime.SessionOptions()
    options.add_external_initializers(["b"], [weight])
    with pytest.raises(nnrt.UnsupportedError, match="external initializers"):
        nnrt.Session(model(), options)


def test_free_dimensions_are_overridden():
    options = onnxruntime.SessionOptions()
    options.add_free_dimension_override_by_name("N", 2)
    session = nnrt.Session(model(), options)
    assert session.get_inputs()[0].shape == [2, 3] and run_affine(session) == Y
    with pytest.raises(nnrt.InvalidError, match=r"expected FLOAT32 \[2, 3\]"):
        run_affine(session, X[:1])


def test_terminate_stops_a_run():
    session, options = nnrt.Session(model(COUNTER)), onnxruntime.RunOptions()
    threading.Timer(0.1, setattr, [options, "terminate", True]).start()
    with ThreadPoolExecutor(1) as pool, pytest.raises(nnrt.Error, match="terminate"):
        pool.submit(session.run, None, {"n": 2**62}, options).result()
    with pytest.raises(nnrt.Error, match="terminate"):
        session.run(None, {"n": 1}, options)
    options.terminate = False
    assert session.run(None, {"n": 3}, options) == [3]


def test_a_negative_view_keeps_its_sign(affine):
    class NegativeView:
        """As PyTorch has it: DLPack gives the memory, whose sign is the other."""

        def __dlpack__(self, **options):
            return (-X).__dlpack__(**options)

        def resolve_neg(self):
            return X

    assert run_affine(affine, NegativeView()) == Y


@pytest.mark.parametrize("names", [None, [], ["twice"], ["twice", "y", "twice"]])
def test_gives_the_outputs_that_onnx_runtime_gives(affine, names):
    feeds = {"k": np.array(4), "x": X}
    expected = onnxruntime.InferenceSession(model()).run(names, feeds)
    assert [y.tolist() for y in affine.run(names, feeds)] == [y.tolist() for y in expected]


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        ((0, 1, 2), (3, 4, 5)),
        np.asfortranarray(X),
        X.repeat(2, 1)[:, ::2],
        X[::-1].copy()[::-1],
        X.astype(">f4"),
        np.frombuffer(X.tobytes(), np.float32).reshape(2, 3),
        np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(2, 3),
        memoryview(X),
    ],
    ids=[
        "list",
        "tuple",
        "fortran",
        "strided",
        "reversed",
        "big-endian",
        "read-only",
        "misaligned",
        "buffer",
    ],
)
def test_reads_any_form_of_array(affine, x):
    assert run_affine(affine, x) == Y


@pytest.mark.parametrize("k", [21, 21.0, np.int32(21), [21], np.array(21), np.array([21])])
def test_reads_any_form_of_scalar(affine, k):
    (twice,) = affine.run(["twice"], {"x": X, "k": k})
    np.testing.assert_array_equal(twice, np.array(42), strict=True)


@pytest.mark.parametrize(
    ("kind", "values"),
    [("uint64", [2**63 + 1, 1]), ("uint64", [2**64 - 1, 0]), ("int64", [2**53 + 1, 1.0])],
)
def test_a_list_keeps_the_integers_that_a_float_lacks(kind, values):
    session = nnrt.Session(model(f"({kind}[2] x) => ({kind}[2] y) {{ y = Identity(x) }}"))
    assert session.run(None, {"x": values})[0].tolist() == values


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({"x": X}, r"missing inputs \['k'\]: the model takes \['x', 'k'\]"),
        ({"x": X, "k": 1, "z": 1}, r"unknown inputs \['z'\]"),
        ({"X": X, "k": 1}, r"missing inputs \['x'\] and unknown inputs \['X'\]"),
        ({"x": X.astype(float), "k": 1}, "input 'x': expected float32, found float64"),
        ({"x": X.T, "k": 1}, r'"x": expected FLOAT32 \[\?, 3\], found FLOAT32 \[3, 2\]'),
        ({"x": X[0], "k": 1}, r"found FLOAT32 \[3\]"),
        ({"x": [[1, 2, 3], [4]], "k": 1}, "input 'x': .*inhomogeneous"),
        ({"x": None, "k": 1}, "input 'x': expected numbers, found None"),
        ({"x": X, "k": "1"}, "input 'k': expected numbers"),
        ({"x": X, "k": 1.5}, "input 'k': 1.5 is not a value of int64"),
        ({"x": X, "k": 2**63}, "is not a value of int64"),
        ({"x": X, "k": np.float64(2**63)}, "is not a value of int64"),
        ({"x": X, "k": np.nan}, "nan is not a value of int64"),
    ],
)
def test_refuses_wrong_feeds(affine, feeds, message):
    with pytest.raises(nnrt.InvalidError, match=message):
        affine.run(None, feeds)
    assert run_affine(affine) == Y


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.run(["z"], {"x": X, "k": 1}), ValueError, "unknown output 'z'"),
        (lambda s: s.run("y", {"x": X, "k": 1}), TypeError, "a list of output names"),
        (lambda s: s.run(None, X), TypeError, r"a dict with the inputs \['x', 'k'\]"),
        (lambda _: nnrt.Session("absent.onnx"), FileNotFoundError, "absent.onnx"),
        (lambda _: nnrt.Session("."), nnrt.Error, "directory"),
        (lambda _: nnrt.Session(b""), nnrt.InvalidError, "empty"),
        (lambda _: nnrt.Session(model()[:40]), nnrt.InvalidError, "cut short"),
        (lambda _: nnrt.Session(parse(AFFINE)), TypeError, "found ModelProto"),
        (lambda _: nnrt.Session(model(), "cpu"), TypeError, "by keyword"),
        (lambda _: nnrt.Session(model(), device="tpu"), nnrt.Error, 'no device "tpu".*cpu'),
        (lambda _: nnrt.Session(model(), fallback="gpu"), nnrt.InvalidError, "gpu"),
        (
            lambda _: nnrt.Session(model("(float x) => (float y) { y = Mystery(x) }")),
            nnrt.UnsupportedError,
            "Mystery",
        ),
    ],
)
def test_errors_name_the_cause(affine, call, error, message):
    with pytest.raises(error, match=message):
        call(affine)


@pytest.mark.parametrize("name", ["cpu", "npu-emulated"])
def test_a_failed_run_leaves_the_session_usable(name):
    source = model("(float[2, 3] x, int32 k) => (float[3] y) { y = Gather(x, k) }")
    session = nnrt.Session(source, device=name)
    with pytest.raises(nnrt.InvalidError, match="Gather"):
        run_affine(session, k=2)
    assert run_affine(session, k=1) == [3, 4, 5]


def test_names_need_not_be_utf8():
    source = model("(float[QQ] QQ) => (float[QQ] y) { y = Neg(QQ) }").replace(b"QQ", b"\xff\n")
    session = nnrt.Session(source)
    (arg,) = session.get_inputs()
    assert [os.fsencode(text) for text in (arg.name, *arg.shape)] == [b"\xff\n"] * 2
    assert session.run(None, {arg.name: [1]})[0] == -1


def test_names_the_tensors_that_the_c_api_left_unnamed():
    session = nnrt.Session(ohnn.ROOT / "test/data/format1.nnrt")
    names = [arg.name for arg in session.get_inputs() + session.get_outputs()]
    assert all(names) and len(set(names)) == len(names)


def test_pins_shapes():
    session = nnrt.Session(model(), input_shapes={"x": [2, None]})
    assert session.get_outputs()[0].shape == [2, 3]
    with pytest.raises(nnrt.InvalidError, match=r"expected FLOAT32 \[2, 3\]"):
        run_affine(session, X[:1])


def test_outputs_are_the_callers_own(rng):
    session = nnrt.Session(model("(float[N] x) => (float[N] y) { y = Identity(x) }"))
    kept = []
    for step, size in enumerate(rng.choice([0, 1, 900, 1000, 600_000], 60)):
        x = rng.random(size, np.float32)
        (y,) = session.run(None, {"x": x})
        y += 1
        if step % 3 == 0:
            kept.append((x, y[:]))
    del session, y
    for x, y in kept:
        np.testing.assert_array_equal(y, x + 1, strict=True)


def test_a_dropped_output_serves_the_next_run():
    session = nnrt.Session(model("(float[N] x) => (float[N] y) { y = Neg(x) }"))
    x = np.ones(1000, np.float32)
    address = session.run(None, {"x": x})[0].ctypes.data
    assert session.run(None, {"x": x[:1]})[0].ctypes.data != address
    assert session.run(None, {"x": x})[0].ctypes.data == address


def test_an_output_that_creeps_keeps_its_block():
    session = nnrt.Session(model("(float[N] x) => (float[N] y) { y = Neg(x) }"))
    addresses = []
    for size in range(1000, 1100):
        x = np.arange(size, dtype=np.float32)
        (y,) = session.run(None, {"x": x})
        np.testing.assert_array_equal(y, -x, strict=True)
        addresses.append(y.ctypes.data)
        del y
    assert len(set(addresses[2:])) == 1


def test_many_threads_share_a_session(rng):
    path = DIGITS / "digits.onnx"
    feeds = [{"image": rng.random((1 + i % 40, 1, 8, 8), np.float32)} for i in range(200)]
    session, oracle = nnrt.Session(path), onnxruntime.InferenceSession(path)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda feed: session.run(None, feed), feeds))
    for feed, found in zip(feeds, results, strict=True):
        np.testing.assert_allclose(found, oracle.run(None, feed), atol=1e-5)


def test_ctrl_c_stops_a_run_during_which_other_threads_go_on():
    output = run_script("""
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    session.run(None, {"n": 2**62})
except KeyboardInterrupt:
    print(*session.run(None, {"n": 3}))
""")
    assert output == "3.0\n"


def test_any_signals_handler_runs_during_a_run():
    output = run_script("""
def handler(*_):
    raise TimeoutError
signal.signal(signal.SIGTERM, handler)
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGTERM]).start()
try:
    session.run(None, {"n": 2**62})
except TimeoutError:
    print("handled")
""")
    assert output == "handled\n"


def test_a_run_goes_on_after_a_handler_that_raises_nothing():
    output = run_script("""
def handler(*_):
    print("handled")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
signal.signal(signal.SIGINT, handler)
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    session.run(None, {"n": 2**62})
except KeyboardInterrupt:
    print("interrupted")
""")
    assert output.split() == ["handled", "interrupted"]


def test_the_interpreter_ends_while_daemon_threads_run():
    output = run_script("""
def work():
    while True:
        session.run(None, {"n": 1000})
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
print("done")
""")
    assert output == "done\n"


@pytest.mark.parametrize("name", ["cpu", "npu-emulated"])
def test_a_forked_child_uses_its_parents_session(name):
    Path("affine.onnx").write_bytes(model())
    output = run_script(f"""
affine = nnrt.Session("affine.onnx", device="{name}", fallback="cpu", input_shapes={{"x": [1, 3]}})
def total(value):
    return affine.run(["y"], {{"x": [[value] * 3], "k": 1}})[0].sum()
total(0)
child = os.fork()
right = all(total(i if child else -i) == 6 + 3 * (i if child else -i) for i in range(200))
if child == 0:
    os._exit(not right)
print(right, os.wait()[1], total(1))
""")
    assert output.split() == ["True", "0", "9.0"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_get_pickled_sessions(affine, method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(affine.run, (["y"], {"x": X, "k": 1}))[0].tolist() == Y
        with pytest.raises(nnrt.InvalidError, match="missing inputs"):
            pool.apply(affine.run, (None, {}))


def test_a_pickle_holds_the_model_its_labels_and_the_options():
    proto = parse(AFFINE)
    proto.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.float32([1, 2, 3]), "b"))
    onnx.save(proto, "model.onnx", save_as_external_data=True, location="data", size_threshold=0)
    session = nnrt.Session("model.onnx", device="reference")
    Path("model.onnx").unlink()
    pickled = pickle.dumps(session)
    Path("data").unlink()
    restored = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert restored.device == "reference"
    assert restored.get_inputs() == session.get_inputs()
    assert run_affine(restored) == run_affine(copy.deepcopy(restored)) == Y


def test_a_pickle_is_never_of_another_model_that_overwrote_the_file():
    large = onnx.load_from_string(model())
    large.doc_string = "too large to be held in memory " * 10_000
    Path("small.onnx").write_bytes(model())
    Path("large.onnx").write_bytes(large.SerializeToString())
    sessions = {name: nnrt.Session(f"{name}.onnx") for name in ("small", "large")}
    for name, session in sessions.items():
        Path(f"{name}.onnx").write_bytes(model(COUNTER))
        assert run_affine(session) == Y
    assert run_affine(pickle.loads(pickle.dumps(sessions["small"]))) == Y
    with pytest.raises(nnrt.Error, match="overwritten"):
        pickle.dumps(sessions["large"])


def test_models_share_a_cache_folder():
    def stamps():
        return {path: path.stat().st_ino for path in Path("new/cache").iterdir()}

    def open_both():
        assert run_affine(nnrt.Session("model.onnx", cache_dir="new/cache")) == Y
        assert nnrt.Session(model(COUNTER), cache_dir="new/cache").run(None, {"n": 2}) == [2]

    Path("model.onnx").write_bytes(model())
    open_both()
    first = stamps()
    open_both()
    assert stamps() == first and len(first) == 4
    Path("model.onnx").write_bytes(model(AFFINE.replace("Add(x", "Mul(x")))
    assert run_affine(nnrt.Session("model.onnx", cache_dir="new/cache")) == (X * [1, 2, 3]).tolist()


def test_a_cache_that_cannot_be_saved_is_a_warning():
    Path("m0.nncache/in the way").mkdir(parents=True)
    with pytest.warns(RuntimeWarning, match="m0.nncache"):
        session = nnrt.Session(model(), cache_dir=".", configs={"ModelName": "m"})
    assert run_affine(session) == Y


def test_a_cache_folder_that_cannot_be_made_is_a_warning():
    Path("file").touch()
    with pytest.warns(RuntimeWarning, match="file/cache"):
        assert run_affine(nnrt.Session(model(), cache_dir="file/cache")) == Y


def test_finds_an_unlisted_device_and_says_what_runs_where():
    assert "npu-emulated" not in [listed.name for listed in nnrt.devices()]
    source = model("(float[2, 2] x) => (float y) { [first] r = Relu(x) [second] y = Det(r) }")
    with pytest.raises(nnrt.UnsupportedError, match="second"):
        nnrt.Session(source, device="npu-emulated")
    session = nnrt.Session(source, device="npu-emulated", fallback="cpu")
    assert session.run(None, {"x": [[2, -1], [5, 3]]}) == [pytest.approx(6)]
    first, second = session.placement()
    assert first == nnrt.NodePlacement(0, "first", "Relu", 0, "npu-emulated", "")
    assert (second.name, second.part, second.device) == ("second", 1, "cpu") and second.reason
