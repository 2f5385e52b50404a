"""How the Vulkan driver lists devices, records its work, and meets faults and limits."""

import json
from pathlib import Path

import numpy as np
import ohnn
import pytest
from command import NNRT, nnrt
from language_models import Model
from lavapipe import BUILD, MARKS, ON_GPU, Gpu
from test_narrow_weights import save
from test_stress import SMALL, check_level

pytestmark = MARKS


def test_only_a_real_gpu_is_listed_unasked():
    # Without the file of its hardware, the driver is asked on any machine.
    Path("drivers").mkdir()
    Path("drivers/gpu.so").symlink_to(ohnn.LIBRARY_DIR / "nnrt/drivers/nnrt_vulkan.so")

    def listed(kind, **environment):
        text = Gpu(kind).run(
            NNRT, "devices", NNRT_DRIVER_PATH=Path("drivers").resolve(), **environment
        )
        return [line.split()[:2] for line in text.splitlines() if not line.startswith("nnrt")]

    assert ["vulkan", "gpu"] not in listed("")
    assert listed("", NNRT_DEVICES="vulkan") == [["vulkan", "gpu"]]
    assert listed("integrated").index(["vulkan", "gpu"]) > 0


def test_without_a_driver_of_vulkan_the_device_is_unknown():
    environment = {"VK_ICD_FILENAMES": "/nothing.json", "NNRT_LOG": "info"}
    assert "no driver of Vulkan 1.1" in nnrt("run", *ON_GPU, code=1, **environment).stderr


def test_the_validation_layer_sees_missing_barriers():
    with pytest.raises(AssertionError, match="SYNC-HAZARD"):
        Gpu("careless").nnrt("run")


def test_a_refusal_has_its_reason():
    model = save("(double[2] x) => (double[2] y) { y = Neg(x) }")
    assert "the GPU has no FLOAT64 tensors" in Gpu().nnrt("bench", model, code=1)
    Gpu().nnrt("bench", model, "--runs", 1, "--fallback", "cpu")


def test_commands_are_recorded_once_with_the_barriers_that_they_need():
    model = save("""(float[8, 8] x) => (float[8, 8] y) {
        a = MatMul(x, x) b = Softmax(x) c = LogSoftmax(x) d = MatMul(a, b) e = Add(d, c) y = Relu(e)
    }""")
    (gpu := Gpu()).nnrt("bench", model, "--runs", 5)
    assert gpu.calls["submit"] >= 5
    # One barrier is at each end.
    assert [gpu.calls[name] for name in ("record", "dispatch", "barrier")] == [1, 4, 3]


def test_a_decoders_steps_share_a_recording_and_copy_no_cache(rng):
    gpu, path = Gpu("discrete"), Model(rng).save_gguf()

    def count(tokens):
        gpu.python(f"""
from language_api import Sequence
with Sequence({str(path)!r}, device="vulkan") as sequence:
    sequence.logits_at(np.arange({tokens}), range(40, {tokens + 1}))""")
        return np.array([gpu.calls["record"], gpu.calls["submit"]])

    assert list(count(70) - count(50)) == [0, 20]


@pytest.mark.parametrize(("kind", "imports"), [("integrated", 2), ("minimal", 0)])
def test_shared_memory_is_used_in_place(kind, imports):
    save("(float[10000] x) => (float[10000] y) { y = Neg(x) }")
    (gpu := Gpu(kind)).python("""
x = np.arange(10000, dtype=np.float32)
assert np.array_equal(load().run(x)[0], -x)""")
    assert gpu.calls["import"] == imports


def test_a_long_run_goes_in_pieces():
    save("(float[800, 800] x) => (float[800, 800] y) { y = MatMul(x, x) }")
    (gpu := Gpu()).python("assert (load().run(np.ones((800, 800), np.float32))[0] == 800).all()")
    assert gpu.calls["submit"] > 2


def test_a_cache_restores_the_compiled_shaders():
    gpu = Gpu()
    for restored in (0, 1):
        gpu.python("ohnn.Session(ohnn.ROOT / 'models/digits/digits.onnx', 'vulkan', cache='.')")
        assert gpu.calls["restore"] == restored


def test_a_lost_gpu_fails_its_models_and_new_ones_work():
    save("(float[1] x) => (float[1] y) { y = Neg(x) }")
    output = Gpu("lose=2").python("""
session, x = load(), np.float32([3])
for own in (session, session, session, None):
    try:
        print((own or load()).run(x)[0])
    except ohnn.Error as error:
        print("lost" if "the GPU was lost" in str(error) else error)""")
    assert output.split() == ["[-3.]", "lost", "lost", "[-3.]"]


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("memory=100000", "the GPU is out of memory"),
        ("range=65536", "a tensor takes 160000 bytes, and the GPU's limit is 65536"),
    ],
)
def test_a_run_past_a_limit_fails_and_the_next_works(kind, cause):
    save("(float[N] x) => (float[N] y) { y = Neg(x) }")
    output = Gpu(kind).python("""
session = load()
try:
    session.run(np.ones(40000, np.float32))
except ohnn.Error as error:
    print(error)
print(session.run(np.float32([3]))[0])""")
    assert cause in output
    assert output.endswith("[-3.]\n")


def test_a_matrix_past_the_limit_is_bound_in_pieces(rng):
    table = np.float32(rng.standard_normal((1000, 40)))
    np.save("table.npy", table)
    nodes = "e = Gather(w, i) t = Transpose(w) y = MatMul(e, t)"
    save(f"(int64[N] i) => (float[N, 1000] y) {{ {nodes} }}", w=table)
    Gpu("range=65536").python("""
session, table = load(), np.load("table.npy")
for rows in ([999, 0, -300], np.arange(0, 1000, 70)):
    np.testing.assert_allclose(session.run(np.int64(rows))[0], table[rows] @ table.T, 0, 1e-4)""")


@pytest.mark.parametrize(("trial", "count"), [("runs", 2000), ("cycles", 500)])
def test_a_soak_leaves_the_process_level(trial, count):
    command = BUILD / "bin/nnrt_stress", trial, count, save(SMALL), "fallback=cpu"
    output = Gpu("unchecked").run(*command, NNRT_DEVICES="vulkan", NNRT_DRIVER_IN_PROCESS="1")
    check_level(*map(json.loads, output.splitlines()), count)
