"""The Vulkan driver on lavapipe, behind test/drivers/vulkan_loader.cc.

That loader runs the validation layer, whose findings fail a test, and plays other GPUs.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import ohnn
import onnx
import pytest
from command import NNRT, nnrt
from language_models import Model
from onnx import numpy_helper
from onnx_text import parse
from test_stress import SMALL, check_level

BUILD = ohnn.LIBRARY_DIR.parent
# Where lavapipe and the layer are installed. The recent ones also compile faster.
SYSTEM, RECENT = Path("/usr"), ohnn.ROOT / "build/vulkan"
QUICKEST = RECENT if RECENT.exists() else SYSTEM
HERE = Path(__file__).parent
ON_GPU = ("--device", "vulkan")

pytestmark = [
    pytest.mark.skipif(not (BUILD / "test/vulkan").exists(), reason="built without Vulkan"),
    pytest.mark.usefixtures("in_empty_folder"),
]


class Gpu:
    """Runs commands on a GPU of some kind, and counts the calls of the last."""

    def __init__(self, kind="", prefix=SYSTEM):
        drivers = prefix / "share/vulkan"
        for name in ("libVkLayer_khronos_validation.so", "libstdc++.so.6"):
            if prefix == RECENT:
                Path(name).symlink_to(prefix / "lib" / name)
        self.log = Path("calls.log").resolve()
        self.environment = {
            "LD_LIBRARY_PATH": f"{BUILD}/test/vulkan:{Path.cwd()}",
            "NNRT_TEST_GPU": kind,
            "NNRT_TEST_GPU_LOG": str(self.log),
            "VK_ICD_FILENAMES": str(next(drivers.glob("icd.d/lvp_icd*.json"))),
            "VK_LAYER_PATH": str(drivers / "explicit_layer.d"),
        }

    def run(self, *command, code=0, **environment):
        self.log.write_text("")
        result = subprocess.run(
            list(map(str, command)),
            capture_output=True,
            encoding="utf-8",
            env=os.environ | self.environment | environment,
        )
        output = result.stdout + result.stderr
        assert result.returncode == code, output
        lines = self.log.read_text().splitlines()
        self.calls = Counter(lines)
        assert not [line for line in lines if line.startswith("finding")][:3]
        return output

    def nnrt(self, *arguments, code=0):
        return self.run(NNRT, *arguments, *ON_GPU, code=code)

    def pytest(self, *arguments, **environment):
        command = sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments
        self.run(*command, NNRT_DEVICES="vulkan", **environment)
        assert self.calls["dispatch"] > 0

    def python(self, text):
        """With ohnn, and a function `load` for model.onnx."""
        head = "import numpy as np, ohnn\nload = lambda: ohnn.Session('model.onnx', 'vulkan')\n"
        return self.run(sys.executable, "-c", head + text, NNRT_DEVICES="vulkan", PYTHONPATH=HERE)


def save(text, **weights):
    model = parse(text)
    model.graph.initializer.extend(map(numpy_helper.from_array, weights.values(), weights))
    onnx.save(model, "model.onnx")
    return "model.onnx"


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


def test_passes_the_built_in_suite():
    assert " 0 failed" in Gpu("", QUICKEST).nnrt("check")


@pytest.mark.parametrize("kind", ["discrete", "minimal,integrated"])
def test_cases(kind):
    Gpu(kind).pytest(HERE / "vulkan_cases.py")


@pytest.mark.skipif(not RECENT.exists(), reason="they need conda-forge's glslang and lavapipe")
def test_cases_with_cooperative_matrices():
    gpu = Gpu("discrete", RECENT)
    gpu.pytest(HERE / "vulkan_cases.py", "-k", "float16 or True")
    assert gpu.calls["compile matrices"] > 0


def test_operators_states_and_decoders_with_the_fallback():
    files = [
        HERE / f"test_{name}.py" for name in ("onnx_networks", "onnx_fused", "decoders", "states")
    ]
    Gpu("discrete", QUICKEST).pytest(*files, "-k", "vulkan", NNRT_FALLBACK="cpu")


def test_random_graphs():
    Gpu("integrated", QUICKEST).run(BUILD / "bin/nnrt_random_graphs", "--graphs", 60, *ON_GPU)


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
