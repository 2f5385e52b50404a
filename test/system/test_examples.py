"""The C examples, as the project builds them."""

import onnx
import onnx_text
import pytest
from apps import BUILD, DIGITS, check_classifier, check_image_classifier, check_xor, run

CLASSIFY = BUILD / "bin/example_classify_async"
CLASSIFY_IMAGE = BUILD / "bin/example_classify_image"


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


@pytest.mark.parametrize(("devices", "tolerance"), [("cpu", 1e-5), ("npu-emulated", 2e-3)])
def test_image_classifier_agrees_with_onnx_runtime(devices, tolerance, tmp_path):
    check_image_classifier(CLASSIFY_IMAGE, tmp_path, tolerance=tolerance, NNRT_DEVICES=devices)


@pytest.mark.parametrize(("shape", "place"), [("1, 3, 1, 2", 2), ("1, 1, 2, 3", 1)])
def test_image_classifier_follows_the_layout(shape, place, tmp_path):
    text = f"(float[{shape}] x) => (float[1, 6] y) {{ y = Flatten(x) }}"
    onnx.save(onnx_text.parse(text), tmp_path / "model.onnx")
    (tmp_path / "green.ppm").write_bytes(b"P6 2 1 255\n" + bytes([0, 255, 0, 0, 0, 0]))
    output = run(CLASSIFY_IMAGE, tmp_path / "model.onnx", tmp_path / "green.ppm")
    assert output == f"class {place}, score 1\n"


def test_image_classifier_refuses_a_cut_image(tmp_path):
    (tmp_path / "cut.pgm").write_bytes(b"P5 8 8 255\n" + bytes(63))
    assert "cut short" in run(CLASSIFY_IMAGE, DIGITS / "digits.onnx", tmp_path / "cut.pgm", code=1)
