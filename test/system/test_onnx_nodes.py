"""Runs the operator tests that the onnx package generates.

Each one must give the expected answer, or be refused as unsupported: as it is, and in forms that
take other paths through the importer.
"""

import copy
import functools
import re
import warnings

import numpy as np
import ohnn
import onnx
import pytest
from ml_dtypes import bfloat16
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from onnx_text import open_in_onnxruntime

PASSED = 1874
# Of those that pass, how many each other form has refused.
REFUSED = {"with_unknown_extents": 1, "with_unknown_ranks": 5, "with_constants": 0}
# The pool's stored answer counts cells past its padding. The logarithms' are those of the operator,
# and the expansion rounds them away. ONNX Runtime is the oracle for these.
MISTAKEN = (
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
    "|test_logsoftmax_small_log_probability_.*_expanded(_ver18)?"
)
# They hold the draws of NumPy. test_onnx_random.py has these operators.
RANDOM = "bernoulli|random|training_dropout(?!_zero_ratio)"
ROUNDED_EACH_STEP = "test_(attention_4d_causal_fp16|logsoftmax_small.*float16.*)_expanded(_ver18)?"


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


def arrays(values):
    return [
        numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x)
        for x in values
    ]


def widened(x):
    return np.float32(x) if x.dtype == bfloat16 else x


@functools.cache
def cases():
    with warnings.catch_warnings(action="ignore"):
        return [case for case in collect_testcases(None) if not re.search(RANDOM, case.name)]


def step_by_step(model, inputs):
    """Each node is computed in float32 and rounded to its own type, as `reference` does."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {x.name: x.type.tensor_type.elem_type for x in [*graph.value_info, *graph.output]}
    values = {x.name: array for x, array in zip(graph.input, inputs, strict=True)}
    for node in graph.node:
        feeds = {name: values[name] for name in node.input}
        feeds |= {name: np.float32(x) for name, x in feeds.items() if x.dtype == np.float16}
        step = ReferenceEvaluator(node, opsets={"": model.opset_import[0].version})
        for name, y in zip(node.output, step.run(None, feeds), strict=True):
            values[name] = y.astype(onnx.helper.tensor_dtype_to_np_dtype(types[name]))
    return [values[x.name] for x in graph.output]


def right_answers(case, device):
    """The stored ones, unless those are not what the case's model computes."""
    inputs, outputs = map(arrays, case.data_sets[0])
    if case.name.startswith("test_dft_inverse"):
        # They hold the noise of a float32 transform, which is more than the tolerance.
        y = np.fft.ifft(np.float64(inputs[0]) @ [1, 1j], axis=1)
        return [np.float32(np.stack([y.real, y.imag], -1))]
    if device == "reference" and re.fullmatch(ROUNDED_EACH_STEP, case.name):
        return step_by_step(case.model, inputs)
    if re.fullmatch(MISTAKEN, case.name):
        oracle = open_in_onnxruntime(case.model.SerializeToString())
        return oracle.run(
            None, {x.name: a for x, a in zip(oracle.get_inputs(), inputs, strict=True)}
        )
    return outputs


def check(case, device, form):
    model, inputs = copy.deepcopy(case.model), case.data_sets[0][0]
    if form is not None:
        inputs = form(model.graph, arrays(inputs))
    with ohnn.Session(model.SerializeToString(), device, threads=1) as session:
        results = session.run(*map(widened, arrays(inputs)))
    for result, expected in zip(results, right_answers(case, device), strict=True):
        if expected.dtype == bfloat16:
            # onnx's own runner allows as much.
            np.testing.assert_allclose(result, widened(expected), 2**-6, case.atol, strict=True)
        elif expected.dtype.kind == "f":
            np.testing.assert_allclose(result, expected, case.rtol, case.atol, strict=True)
        else:
            np.testing.assert_array_equal(result, expected, strict=True)


def passing(candidates, device, form=None):
    """Leaves out those that are refused. A wrong answer, or any other error, fails the test."""
    passed, faults = [], []
    for case in candidates:
        try:
            check(case, device, form)
            passed.append(case)
        except (AssertionError, ohnn.Error) as error:
            text = error.text if isinstance(error, ohnn.Error) else ""
            if "unsupported" not in text and "not supported" not in text:
                faults.append(f"{case.name}: {error}")
    assert not faults, "\n".join(faults)
    return passed


@pytest.fixture(scope="module")
def supported():
    return passing(cases(), "reference")


def test_each_is_right_or_refused(supported):
    assert len(passing(supported, "cpu")) == len(supported) == PASSED


@pytest.mark.parametrize("form", VARIANTS)
def test_other_forms_are_right_and_seldom_refused(supported, form):
    passed = {case.name for case in passing(supported, "cpu", form)}
    refused = [case.name for case in supported if case.name not in passed]
    assert len(refused) == REFUSED[form.__name__], refused
