"""Runs the operator tests that the onnx package ships.

Each one must give the expected answer, or be refused as unsupported.
"""

import functools
from pathlib import Path

import numpy as np
import ohnn
import onnx
import pytest
from onnx import numpy_helper

DATA = Path(onnx.__file__).parent / "backend/test/data"

# How many tests of each suite must pass.
LEAST_PASSED = {"node": 1424, "pytorch-converted": 67, "pytorch-operator": 33, "simple": 7}


def read_tensors(folder, prefix):
    count = len(list(folder.glob(f"{prefix}_*.pb")))
    return [
        numpy_helper.to_array(onnx.load_tensor(folder / f"{prefix}_{i}.pb")) for i in range(count)
    ]


def read_expected(folder):
    # These files hold the noise of a float32 transform, 1.9e-7 where the answer is 0, which is
    # more than the tolerance. NumPy gives the answer in float64.
    if folder.parent.name in ("test_dft_inverse", "test_dft_inverse_opset19"):
        x = read_tensors(folder, "input")[0].astype(np.float64)
        y = np.fft.ifft(x[..., 0] + 1j * x[..., 1], axis=1)
        return [np.stack([y.real, y.imag], -1).astype(np.float32)]
    return read_tensors(folder, "output")


@functools.cache
def passes(case, device):
    """False if it is refused. A wrong answer, or any other error, raises."""
    try:
        with ohnn.Session(case / "model.onnx", device, threads=1) as session:
            for folder in sorted(case.glob("test_data_set_*")):
                results = session.run(*read_tensors(folder, "input"))
                for result, expected in zip(results, read_expected(folder), strict=True):
                    if expected.dtype.kind == "f":
                        # The tolerances of onnx's own test runner.
                        np.testing.assert_allclose(result, expected, 1e-3, 1e-7, strict=True)
                    else:
                        np.testing.assert_array_equal(result, expected, strict=True)
    except ohnn.Error as error:
        if "unsupported" in error.text or "not supported" in error.text:
            return False
        raise
    return True


def cases(*suites):
    return [file.parent for suite in suites for file in sorted(DATA.glob(f"{suite}/*/model.onnx"))]


@pytest.mark.parametrize("case", cases(*LEAST_PASSED), ids=lambda case: case.name)
def test_is_right_or_refused_on_every_device(case):
    verdicts = {device: passes(case, device) for device in ("reference", "cpu")}
    assert verdicts["cpu"] == verdicts["reference"]


@pytest.mark.parametrize("suite", LEAST_PASSED)
def test_enough_pass(suite):
    assert sum(passes(case, "cpu") for case in cases(suite)) >= LEAST_PASSED[suite]
