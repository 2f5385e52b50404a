"""Vendors' drivers: finding them, and surviving them."""

import os
import shutil
import subprocess
import sys

import driver_scenarios
import numpy as np
import ohnn
import pytest
from command import nnrt, save_model
from onnx import TensorProto, helper

pytestmark = pytest.mark.usefixtures("in_empty_folder")

FOLDER = ohnn.LIBRARY_DIR.parent / "test/drivers"
DRIVER = FOLDER / "faulty_driver.so"
BUILT_IN = ["cpu", "reference"]


@pytest.fixture(autouse=True)
def faulty_driver(monkeypatch):
    for name in ("NNRT_DEVICES", "NNRT_LOG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NNRT_DRIVER_PATH", str(FOLDER))


def listing(**environment):
    """The listed devices, and the warnings."""
    result = nnrt("devices", **environment)
    return [line.split()[0] for line in result.stdout.splitlines()], result.stderr


@pytest.mark.parametrize("name", driver_scenarios.SCENARIOS)
def test_scenario(name):
    environment = os.environ | driver_scenarios.SCENARIOS[name][1]
    command = [sys.executable, driver_scenarios.__file__, name]
    subprocess.run(command, env=environment, check=True, timeout=180)


@pytest.mark.parametrize("in_process", ["0", "1"])
@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        ("new_major", "needs version 2.1 of the driver ABI"),
        ("new_minor", "needs version 1.2 of the driver ABI"),
        ("no_table", "returned NULL"),
        ("short_table", "lacks 'run'"),
        ("bad_name", 'found "a,b"'),
        ("bad_type", "found 99"),
        ("named_cpu", 'a second device named "cpu"'),
    ],
)
def test_bad_driver_is_skipped(fault, warning, in_process):
    devices, warnings = listing(NNRT_TEST_FAULT=fault, NNRT_DRIVER_IN_PROCESS=in_process)
    assert devices == BUILT_IN
    assert warning in warnings


@pytest.mark.parametrize(
    ("fault", "limit", "warning"),
    [("crash_in_list", "0", "signal 6"), ("hang_in_list", "200", "no answer within 200 ms")],
)
def test_driver_that_dies_while_listed_is_skipped(fault, limit, warning):
    devices, warnings = listing(NNRT_TEST_FAULT=fault, NNRT_DRIVER_TIMEOUT_MS=limit)
    assert devices == BUILT_IN
    assert warning in warnings


@pytest.mark.parametrize("level", ["", "warning"])
def test_a_skipped_driver_is_named_once(level):
    assert listing(NNRT_TEST_FAULT="no_table", NNRT_LOG=level)[1].count("returned NULL") == 1


def test_files_that_are_no_drivers_are_skipped(tmp_path):
    folder = tmp_path / "drivers [*] é"
    folder.mkdir()
    (folder / "text.so").write_text("not a library")
    (folder / "cut.so").write_bytes(DRIVER.read_bytes()[:5000])
    os.mkfifo(folder / "pipe.so")
    shutil.copy(ohnn.LIBRARY_DIR / "libneural_network_core.so", folder / "other.so")
    shutil.copy(DRIVER, folder / "working.so")
    devices, warnings = listing(NNRT_DRIVER_PATH=f"{tmp_path}/absent:{folder}:{folder}")
    assert devices == [*BUILT_IN, "faulty"]
    for name in ("absent", "text.so", "cut.so", "pipe.so", "does not export NNRT_GetDriver"):
        assert name in warnings
    assert "working.so" not in warnings


@pytest.mark.parametrize("path", ["", ":", ".", "./"])
def test_working_directory_is_never_searched(path):
    shutil.copy(DRIVER, ".")
    assert listing(NNRT_DRIVER_PATH=path)[0] == BUILT_IN


def test_device_on_request():
    assert listing(NNRT_TEST_FAULT="on_request")[0] == BUILT_IN
    assert listing(NNRT_TEST_FAULT="on_request", NNRT_DEVICES="faulty,cpu")[0] == ["faulty", "cpu"]


def test_hardware_file_decides_whether_a_driver_is_asked(tmp_path):
    shutil.copy(DRIVER, "npu.so")
    (tmp_path / "npu.hardware").write_text(f"/no/such/node\r\n{tmp_path}/accel*\r\n")
    assert listing(NNRT_DRIVER_PATH=str(tmp_path))[0] == BUILT_IN
    assert listing(NNRT_DRIVER_PATH=str(tmp_path), NNRT_DEVICES="faulty")[0] == ["faulty"]
    (tmp_path / "accel0").touch()
    assert listing(NNRT_DRIVER_PATH=str(tmp_path))[0] == [*BUILT_IN, "faulty"]


@pytest.mark.parametrize("in_process", ["0", "1"])
def test_command_runs_an_unlisted_device_on_plain_memory(rng, in_process):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [3, 50]) for name in "xy")
    model = save_model([helper.make_node("Mul", ["x", "x"], ["y"])], [x], [y])
    values = rng.standard_normal((3, 50), np.float32)
    np.save("x.npy", values)
    arguments = "run", model, "x.npy", "--device", "faulty", "-o", "y.npy"
    nnrt(*arguments, NNRT_TEST_FAULT="on_request", NNRT_DRIVER_IN_PROCESS=in_process)
    np.testing.assert_array_equal(np.load("y.npy"), values * values)


@pytest.mark.parametrize("command", ["run", "bench --runs 1", "compile -o out.nnrt", "check"])
def test_command_can_use_a_device_that_needs_float16(command):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [3]) for name in "xy")
    model = save_model([helper.make_node("Relu", ["x"], ["y"])], [x], [y])
    arguments = *command.split(), model, "--device", "faulty"
    without = nnrt(*arguments, code=1, NNRT_TEST_FAULT="needs_float16")
    assert "float16 is off" in without.stdout + without.stderr
    assert "is off" not in nnrt(*arguments, "--float16", NNRT_TEST_FAULT="needs_float16").stdout
