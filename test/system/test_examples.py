"""The C examples, as the project builds them."""

import pytest
from apps import BUILD, DIGITS, check_classifier, check_xor, run

CLASSIFY = BUILD / "bin/example_classify_async"


def test_xor(device):
    check_xor(BUILD / "bin/example_xor", NNRT_DEVICES=device)


def test_classifier_agrees_with_onnx_runtime(device, tmp_path):
    check_classifier(CLASSIFY, tmp_path, NNRT_DEVICES=device)


def test_classifier_loads_a_compiled_model(tmp_path):
    model = tmp_path / "digits.nnrt"
    run(BUILD / "bin/nnrt", "compile", DIGITS / "digits.onnx", "-o", model)
    check_classifier(CLASSIFY, tmp_path, model)


@pytest.mark.parametrize("size", [0, 255, 257])
def test_classifier_refuses_an_input_of_another_size(size, tmp_path):
    (tmp_path / "input").write_bytes(bytes(size))
    assert "exactly 256 bytes" in run(CLASSIFY, DIGITS / "digits.onnx", tmp_path / "input", code=1)


def test_classifier_names_a_missing_model(tmp_path):
    assert "absent.onnx" in run(CLASSIFY, tmp_path / "absent.onnx", "input", code=1)
