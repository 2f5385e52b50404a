"""The emulated NPU: its profile file, its rounding, and the fallback that its limits call for."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from command import nnrt, refusal, report
from onnx_text import parse

pytestmark = pytest.mark.usefixtures("in_empty_folder")

NPU = ("--device", "npu-emulated")
# The default profile has no Sin.
TWO_LAYERS = """(float[n, 64] x, float[64, 64] w) => (float[n, 64] y) {
    a = MatMul(x, w)
    b = Relu(a)
    c = Sin(b)
    d = MatMul(c, w)
    y = Add(d, a)
}"""
PINNED = ("--shape", "x:8x64")


def save(text):
    onnx.save(parse(text), "model.onnx")
    return "model.onnx"


def run(model, feeds, *options):
    for name, value in feeds.items():
        np.save(f"{name}.npy", value)
    nnrt("run", model, *(f"{name}={name}.npy" for name in feeds), *options, "-o", "y.npy")
    return np.load("y.npy")


def placement(model, *options):
    return report("inspect", model, *(options or NPU))["placement"]


def where(found):
    return [(node["operator"], node["device"], node["reason"]) for node in found["nodes"]]


def half(value):
    with np.errstate(over="ignore"):
        return value.astype(np.float16).astype(value.dtype)


@pytest.fixture
def profile(monkeypatch):
    def write(content):
        path = Path("профиль 1.TXT")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        monkeypatch.setenv("NNRT_EMULATED_PROFILE", str(path))

    return write


@pytest.fixture(params=["isolated", "in_process"])
def each_mode(request, monkeypatch):
    monkeypatch.setenv("NNRT_DRIVER_IN_PROCESS", str(int(request.param == "in_process")))


@pytest.fixture
def feeds(rng):
    return {
        "x": rng.standard_normal((8, 64), np.float32),
        "w": rng.standard_normal((64, 64), np.float32) / 8,
    }


def test_it_is_listed_only_on_request(monkeypatch):
    monkeypatch.delenv("NNRT_DEVICES", raising=False)
    assert "npu-emulated" not in nnrt("devices").stdout
    monkeypatch.setenv("NNRT_DEVICES", "npu-emulated")
    [device] = report("devices")["devices"]
    assert (device["name"], device["type"]) == ("npu-emulated", "accelerator")


@pytest.mark.usefixtures("each_mode")
@pytest.mark.parametrize("kind", ["float", "float16"])
def test_each_node_rounds_to_float16(kind):
    model = save(f"({kind}[4] x) => ({kind}[4] y) {{ a = Mul(x, x) y = Div(a, x) }}")
    x = np.array([0.1, 33.3, 255, 300], np.float16 if kind == "float16" else np.float32)
    wide = x.astype(np.float32)
    y = run(model, {"x": x}, *NPU)
    np.testing.assert_array_equal(y, half(half(wide * wide) / wide))
    assert y[3] == np.inf


def test_it_passes_the_built_in_suite():
    assert ", 0 failed, " in nnrt("check", *NPU).stdout.splitlines()[-1]


def test_a_lacking_operator_fails_the_build_and_is_named():
    error = refusal("run", save(TWO_LAYERS), *NPU, *PINNED)
    assert "cannot run Sin (node 2): the device has no Sin" in error
    assert "fallback" in error


@pytest.mark.usefixtures("each_mode")
def test_fallback_rounds_only_on_the_device_and_needs_no_listed_cpu(feeds, monkeypatch):
    monkeypatch.setenv("NNRT_DEVICES", "npu-emulated")
    # Small integers keep the sums exact in any order.
    feeds = {"x": np.round(feeds["x"]), "w": np.eye(64, dtype=np.float32)}
    y = run(save(TWO_LAYERS), feeds, *PINNED, "--fallback", "cpu")
    a = feeds["x"]
    np.testing.assert_array_equal(y, half(half(np.sin(np.maximum(a, 0))) + a))


def test_inspect_says_what_runs_where_and_why():
    model = save(TWO_LAYERS)
    found = placement(model, *NPU, *PINNED)
    assert found["needs_fallback"]
    assert [(part["device"], part["nodes"], part["flops_share"]) for part in found["parts"]] == [
        ("npu-emulated", 2, 0.5),
        ("cpu", 1, 0),
        ("npu-emulated", 2, 0.5),
    ]
    assert [device["flops"] for device in found["devices"]] == [2 * 2 * 8 * 64 * 64, 0]
    assert where(found)[1:3] == [
        ("Relu", "npu-emulated", ""),
        ("Sin", "cpu", "the device has no Sin"),
    ]
    lines = nnrt("inspect", model, *NPU, *PINNED).stdout.splitlines()
    assert "  npu-emulated, 4 node(s), 100.0% of the FLOPs" in lines
    assert lines[-3:-1] == [
        "part 1: cpu, 1 node(s), 0.0% of the FLOPs",
        "  Sin (node 2): the device has no Sin",
    ]


def test_dynamic_shapes_keep_a_model_on_the_cpu():
    found = placement(save(TWO_LAYERS))
    assert [device["flops_share"] for device in found["devices"]] == [0, 1]
    assert "dynamic" in found["nodes"][0]["reason"]


def test_branches_share_their_parts():
    branches = "".join(
        f"a{i} = MatMul(x, x) b{i} = Sin(a{i}) c{i} = MatMul(b{i}, x)\n" for i in range(5)
    )
    model = save(f"(float[8, 8] x) => (float[8, 8] y) {{ {branches} y = Sum(c0, c1, c2, c3, c4) }}")
    assert [part["nodes"] for part in placement(model)["parts"]] == [5, 5, 9]


def test_a_tiny_island_stays_on_the_cpu():
    model = save("""(float[256, 256] x) => (float[256, 256] y) {
        a = MatMul(x, x) b = Sin(a) c = Neg(b) d = Cos(c) y = MatMul(d, x)
    }""")
    found = placement(model)
    assert len(found["parts"]) == 3
    assert where(found)[2] == ("Neg", "cpu", "it is too little work for a trip to the device")


def test_a_deep_graph_splits_into_as_many_parts_as_it_needs():
    steps = "".join(
        f"x{i + 1} = {'Sin' if i % 2500 == 1250 else 'Neg'}(x{i})\n" for i in range(10_000)
    )
    model = save(f"(float[2] x0) => (float[2] x10000) {{ {steps} }}")
    assert len(placement(model)["parts"]) == 9


def test_the_device_keeps_only_the_largest_of_very_many_parts():
    steps = "".join(f"a{i} = Sin(x{i}) x{i + 1} = MatMul(a{i}, x0)\n" for i in range(600))
    last = "b = MatMul(x600, x0) y = MatMul(b, x0)"
    model = save(f"(float[1, 1] x0) => (float[1, 1] y) {{ {steps} {last} }}")
    parts = [part["nodes"] for part in placement(model)["parts"] if part["device"] != "cpu"]
    assert sorted(parts) == [1] * 63 + [3]
    assert run(model, {"x0": np.zeros((1, 1), np.float32)}, *NPU, "--fallback", "cpu") == 0


def test_a_profile_shows_each_part_of_the_device():
    found = report(
        "bench", save(TWO_LAYERS), *NPU, *PINNED, "--fallback", "cpu", "--runs", 2, "--profile"
    )
    rows = sorted(
        (row["index"], row["operator"], row["kernel"]) for row in found["profile"]["nodes"]
    )
    assert [row[:2] for row in rows] == [(0, "MatMul"), (2, "Sin"), (3, "MatMul")]
    assert rows[0][2] == rows[2][2] == "npu-emulated"


def test_subgraphs_run_where_their_node_does(profile):
    model = save("""(bool c, float[2] x) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] a) { a = Sin(x) },
                   else_branch = e () => (float[2] b) { b = Neg(x) }>
    }""")
    profile("operators = If, Neg")
    assert where(placement(model)) == [
        ("If", "cpu", "for Sin in its subgraph, the device has no Sin")
    ]
    profile("operators = all")
    x = np.array([0.1, 0.2], np.float32)
    np.testing.assert_array_equal(run(model, {"c": np.array(False), "x": x}, *NPU), half(-x))


@pytest.mark.usefixtures("each_mode")
def test_through_the_c_api(profile, feeds, monkeypatch):
    profile("static_shapes = no\nfloat16_rounding = no")
    monkeypatch.setenv("NNRT_DEVICES", "npu-emulated")
    np.savez("feeds.npz", **feeds)
    app = Path(__file__).with_name("fallback_app.py")
    result = subprocess.run(
        [sys.executable, app, save(TWO_LAYERS)], stdout=subprocess.PIPE, check=True, timeout=120
    )
    npu = "npu-emulated"
    assert json.loads(result.stdout) == [
        [0, 0, "MatMul", npu, ""],
        [1, 0, "Relu", npu, ""],
        [2, 1, "Sin", "cpu", "the device has no Sin"],
        [3, 2, "MatMul", npu, ""],
        [4, 2, "Add", npu, ""],
    ]
    oracle = onnxruntime.InferenceSession("model.onnx")
    results = np.load("results.npz")
    assert len(results) == 6
    for y in results.values():
        x = np.resize(feeds["x"], y.shape)
        np.testing.assert_allclose(y, oracle.run(None, feeds | {"x": x})[0], atol=2e-5)


PROFILE = """# A chip of next year.
name = my-npu
without = relu
operators = MatMul, Relu,
  Sin
types = FLOAT32

static_shapes = no
"""


@pytest.mark.parametrize(
    "content",
    [
        PROFILE.encode(),
        PROFILE.encode("utf-8-sig"),
        PROFILE.replace("\n", "\r\n").encode("utf-16"),
        PROFILE.replace("\n", "\r").encode(),
        PROFILE.replace("\n", ",, \n\n").rstrip().encode(),
    ],
    ids=["plain", "bom", "utf16_crlf", "cr", "commas_and_blanks"],
)
def test_profile_as_editors_save_it(profile, content):
    profile(content)
    found = placement(save(TWO_LAYERS), "--device", "my-npu")
    assert [node[0] for node in where(found) if node[1] == "cpu"] == ["Relu", "Add"]


def test_profile_sets_the_types(profile):
    profile("types = int8")
    assert where(placement(save(TWO_LAYERS)))[0][2] == "the device has no FLOAT32 tensors"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"name": "x"}', "line 1: expected KEY = VALUE"),
        ("\nnam = x", "line 2: expected one of name, operators"),
        ("operators = Add,\n Convolution", "line 2: expected an operator of docs/operators.md"),
        ("types = FLOAT8", 'found "FLOAT8"'),
        ("static_shapes = maybe", 'expected yes or no, found "maybe"'),
        ("static_shapes =", '"static_shapes" has no value'),
        ("name = a\nname = b", '"name" is set on line 1 already'),
        ("name = a\ntypes: INT8", 'no second value for "name", found "types:"'),
        ("name = ../\x1b", r'found "../\x1b"'),
        ("name = CPU", "no built-in device"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
    ],
)
def test_faulty_profile_is_refused_with_its_cause(profile, content, cause):
    profile(content)
    error = refusal("run", *NPU)
    assert cause in error
    assert "профиль 1.TXT" in error


def test_missing_profile_is_named(monkeypatch):
    monkeypatch.setenv("NNRT_EMULATED_PROFILE", "absent.txt")
    assert 'NNRT_EMULATED_PROFILE: cannot read "absent.txt"' in refusal("run", *NPU)
