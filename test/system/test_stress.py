"""Soaks the libraries, and fails each of their allocations in turn, with test/stress."""

import json
import os
import subprocess

import ohnn
import pytest
from onnx_text import parse

STRESS = ohnn.LIBRARY_DIR.parent / "bin/nnrt_stress"
MODELS = ohnn.ROOT / "test/data/format1"

# NonZero makes a second stage, with plans of its own.
SMALL = """(float[a, b, 2] x) => (float[a, b, 2] y, int64[3, n] at)
    <float[2, 2] w = {1, -2, 3, 4}> {
        p = MatMul(x, w) r = Relu(p) y = Softmax(r) places = NonZero(r) at = Add(places, places) }
"""


def stress(devices, *arguments):
    result = subprocess.run(
        [STRESS, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"NNRT_DEVICES": devices},
    )
    lines = result.stdout.splitlines()
    assert result.returncode == 0, (result.stderr, lines[-1:])
    return [json.loads(line) for line in lines]


@pytest.fixture
def small_model(tmp_path):
    path = tmp_path / "small.onnx"
    path.write_bytes(parse(SMALL).SerializeToString())
    return path


@pytest.fixture(params=["isolated", "in_process"])
def npu(request, monkeypatch, tmp_path):
    """A driver that takes some of SMALL's nodes, and leaves the others to `cpu`."""
    (tmp_path / "profile").write_text("static_shapes = no")
    monkeypatch.setenv("NNRT_EMULATED_PROFILE", str(tmp_path / "profile"))
    monkeypatch.setenv("NNRT_DRIVER_IN_PROCESS", "1" if request.param == "in_process" else "0")
    return request.param


def check_level(early, late, count, slack=0):
    for gauge in ("descriptors", "threads", "mappings"):
        assert late[gauge] <= early[gauge] + slack, gauge
    # Under a byte a step, and no allocation is that small.
    assert late["allocated_bytes"] < early["allocated_bytes"] + count // 2
    assert late["resident_bytes"] < early["resident_bytes"] + 2**20


@pytest.mark.parametrize(
    ("trial", "count"), [("runs", 100_000), ("cycles", 10_000), ("shapes", 5_000)]
)
def test_a_soak_leaves_the_process_level(device, small_model, trial, count):
    check_level(*stress(device, trial, count, small_model), count)


@pytest.mark.parametrize(
    ("trial", "count"), [("runs", 10_000), ("cycles", 1_000), ("shapes", 1_000)]
)
def test_a_soak_with_fallback_leaves_the_app_and_the_host_level(npu, small_model, trial, count):
    gauges = stress("npu-emulated", trial, count, small_model, "fallback=cpu")
    if npu == "isolated":
        # The host may still be closing the last sockets, and keeps their threads' stacks.
        check_level(gauges.pop(1), gauges.pop(), count, slack=32)
    check_level(*gauges, count)


@pytest.mark.parametrize("in_a_row", [1, 10**9], ids=["one", "all_after"])
@pytest.mark.parametrize("model", ["convnet.nnrt", "quantized.onnx", "control.onnx"])
def test_each_allocation_may_fail(device, model, in_a_row):
    assert len(stress(device, "faults", in_a_row, MODELS / model, "threads=2")) > 100


def test_each_allocation_may_fail_while_a_cache_is_saved_and_restored(small_model, memory_path):
    assert len(stress("cpu", "faults", 1, small_model, f"cache={memory_path}/cache")) > 100


def test_each_allocation_may_fail_in_a_new_process(small_model):
    assert len(stress("cpu", "cold-faults", 1, small_model)) > 100


def test_each_allocation_may_fail_with_a_driver_and_fallback(npu, small_model, memory_path):
    configs = ["fallback=cpu"] + ([f"cache={memory_path}/cache"] if npu == "in_process" else [])
    assert len(stress("npu-emulated", "faults", 1, small_model, *configs)) > 100
