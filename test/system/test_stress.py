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


@pytest.mark.parametrize(
    ("trial", "count"), [("runs", 100_000), ("cycles", 10_000), ("shapes", 5_000)]
)
def test_a_soak_leaves_the_process_level(device, small_model, trial, count):
    early, late = stress(device, trial, count, small_model)
    growth = {gauge: late[gauge] - early[gauge] for gauge in late}
    assert growth["descriptors"] <= 0 and growth["threads"] <= 0 and growth["mappings"] <= 0
    # Under a byte a step, and no allocation is that small.
    assert growth["allocated_bytes"] < count // 2
    assert growth["resident_bytes"] < 2**20


@pytest.mark.parametrize("in_a_row", [1, 10**9], ids=["one", "all_after"])
@pytest.mark.parametrize("model", ["convnet.nnrt", "quantized.onnx", "control.onnx"])
def test_each_allocation_may_fail(device, model, in_a_row):
    assert len(stress(device, "faults", in_a_row, MODELS / model, "threads=2")) > 100


def test_each_allocation_may_fail_while_a_cache_is_saved_and_restored(small_model, memory_path):
    assert len(stress("cpu", "faults", 1, small_model, f"cache={memory_path}/cache")) > 100


def test_each_allocation_may_fail_in_a_new_process(small_model):
    assert len(stress("cpu", "cold-faults", 1, small_model)) > 100
