"""Runs the operator tests that the onnx package ships.

Each one must give the expected answer, or be refused as unsupported: as it is, and in forms that
take other paths through the importer.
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
LEAST_PASSED = {"node": 1482, "pytorch-converted": 82, "pytorch-operator": 35, "simple": 7}


def with_unknown_extents(graph, inputs):
    """Lists keep their lengths, which often decide a rank."""
    for value in graph.input:
        dims = value.type.tensor_type.shape.dim
        for dim in dims if len(dims) > 1 else []:
            dim.Clear()
    return inputs


def with_unknown_ranks(graph, inputs):
    """A scalar stays one, since the C API cannot set a shape of rank 0."""
    for value in graph.input:
        if value.type.tensor_type.shape.dim:
            value.type.tensor_type.ClearField("shape")
    return inputs


def with_constants(graph, inputs):
    """Only the first input is still fed, as in most real models."""
    given = {tensor.name for tensor in graph.initializer}
    names = [value.name for value in graph.input if value.name not in given]
    graph.initializer.extend(map(numpy_helper.from_array, inputs[1:], names[1:]))
    return inputs[:1]


VARIANTS = [with_unknown_extents, with_unknown_ranks, with_constants]


@functools.lru_cache(maxsize=2)
def read_tensors(case, prefix):
    (folder,) = case.glob("test_data_set_*")
    count = len(list(folder.glob(f"{prefix}_*.pb")))
    return [
        numpy_helper.to_array(onnx.load_tensor(folder / f"{prefix}_{i}.pb")) for i in range(count)
    ]


def read_expected(case):
    # These files hold the noise of a float32 transform, 1.9e-7 where the answer is 0, which is
    # more than the tolerance. NumPy gives the answer in float64.
    if case.name in ("test_dft_inverse", "test_dft_inverse_opset19"):
        x = read_tensors(case, "input")[0].astype(np.float64)
        y = np.fft.ifft(x[..., 0] + 1j * x[..., 1], axis=1)
        return [np.stack([y.real, y.imag], -1).astype(np.float32)]
    return read_tensors(case, "output")


def check(case, device, form):
    source, inputs = case / "model.onnx", None
    if form is not None:
        model = onnx.load(source)
        inputs = form(model.graph, read_tensors(case, "input"))
        source = model.SerializeToString()
    with ohnn.Session(source, device, threads=1) as session:
        results = session.run(*(read_tensors(case, "input") if inputs is None else inputs))
    for result, expected in zip(results, read_expected(case), strict=True):
        if expected.dtype.kind == "f":
            # The tolerances of onnx's own test runner.
            np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-7, strict=True)
        else:
            np.testing.assert_array_equal(result, expected, strict=True)


@functools.cache
def passes(case, device, form=None):
    """False if it is refused. A wrong answer, or any other error, raises."""
    try:
        check(case, device, form)
    except ohnn.Error as error:
        if "unsupported" in error.text or "not supported" in error.text:
            return False
        raise
    return True


def cases(*suites):
    return [file.parent for suite in suites for file in sorted(DATA.glob(f"{suite}/*/model.onnx"))]


@pytest.mark.parametrize("case", cases(*LEAST_PASSED), ids=lambda case: case.name)
def test_is_right_or_refused(case):
    passed = passes(case, "reference")
    assert passes(case, "cpu") == passed
    for form in VARIANTS if passed else []:
        passes(case, "cpu", form)


@pytest.mark.parametrize("suite", LEAST_PASSED)
def test_enough_pass(suite):
    assert sum(passes(case, "cpu") for case in cases(suite)) >= LEAST_PASSED[suite]
