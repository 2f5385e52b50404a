"""The nnrt command, against NumPy, Pillow and ONNX Runtime."""

import io
import re
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import ohnn
import onnx
import onnxruntime
import pytest
from command import NNRT, echo_model, nnrt, outputs, refusal, report, save_model, write
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper
from PIL import Image, ImageDraw, ImageOps

DIGITS = ohnn.ROOT / "models/digits"
SAMPLES = (0, 2, 4, 7, 9)

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def npy(array, name="x.npy", version=None):
    with Path(name).open("wb") as file:
        np.lib.format.write_array(file, np.asanyarray(array), version)
    return name


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def noise(rng, *shape):
    return Image.fromarray(rng.integers(0, 256, shape, np.uint8))


def seen(content, shape, *options, dtype=np.float32):
    """What a model with this input shape gets for an image file."""
    return outputs(echo_model(x=(dtype, shape)), write("picture", content), *options)[0]


def pillow_resize(image, size, box=None):
    """In floats, so that Pillow does not round."""
    bands = [band.convert("F").resize(size, Image.BILINEAR, box) for band in image.split()]
    return np.stack(bands) / 255


class TestDigits:
    def test_classifies_the_samples(self):
        lines = nnrt("run").stdout.splitlines()
        assert [line.split(" (")[0] for line in lines] == [f"sample_{d}.png: {d}" for d in SAMPLES]

    def test_agrees_with_onnx_runtime(self, device):
        session = onnxruntime.InferenceSession(DIGITS / "digits.onnx")
        runs = report("run", "--device", device, "-o", "out")["runs"]
        for digit, run in zip(SAMPLES, runs, strict=True):
            pixels = np.asarray(Image.open(DIGITS / f"sample_{digit}.png"), np.float32) / 255
            (expected,) = session.run(None, {"image": pixels[None, None]})
            assert_allclose(np.load(run["outputs"][0]["file"]), expected, atol=1e-5)

    @pytest.mark.parametrize(
        ("mode", "paper", "ink"),
        [("RGB", "ivory", "navy"), ("L", "black", "white"), ("RGBA", (0, 0, 0, 0), "black")],
    )
    def test_reads_a_drawing(self, mode, paper, ink):
        seven, zero = (Image.new(mode, (640, 480), paper) for _ in range(2))
        ImageDraw.Draw(seven).line([(60, 50), (190, 50), (100, 270)], ink, 8)
        ImageDraw.Draw(zero).ellipse([400, 200, 520, 400], outline=ink, width=8)
        seven.save("seven.png")
        zero.save("zero.png")
        runs = report("run", "seven.png", "zero.png")["runs"]
        assert [run["outputs"][0]["top"][0][0]["index"] for run in runs] == [7, 0]

    def test_refuses_a_blank_page(self):
        Image.new("L", (50, 50), 255).save("page.png")
        assert "blank" in refusal("run", "page.png")


class TestArrays:
    @pytest.mark.parametrize(
        "dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
    )
    def test_every_type_in_fortran_order_and_big_endian(self, rng, dtype):
        array = rng.integers(0, 3, (2, 3, 4)).astype(dtype)
        stored = np.asfortranarray(array.astype(array.dtype.newbyteorder(">")))
        (result,) = outputs(echo_model(x=(dtype, array.shape)), npy(stored))
        assert_array_equal(result, array, strict=True)

    @pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
    @pytest.mark.parametrize("shape", [(), (5,), (0, 3)])
    def test_versions_and_small_shapes(self, rng, version, shape):
        array = rng.random(shape, np.float32)
        (result,) = outputs(echo_model(x=("f4", shape)), npy(array, version=version))
        assert_array_equal(result, array, strict=True)

    @pytest.mark.parametrize(
        ("values", "stored", "wanted"),
        [([0.1, np.inf, np.nan], "f8", "f4"), ([-7, 2**31 - 1], "i4", "i8"), ([3, -4], "f8", "i8")],
    )
    def test_converts_with_a_note(self, values, stored, wanted):
        array = np.array(values, stored)
        model = echo_model(x=(wanted, [1, len(values)]))
        notes = nnrt("run", model, npy(array), "-o", "y.npy").stderr
        assert "converted" in notes and "added a batch axis" in notes
        assert_array_equal(np.load("y.npy"), array.astype(wanted)[None], strict=True)

    @pytest.mark.parametrize(
        ("value", "stored", "wanted"),
        [
            (1e39, "f8", "f4"),
            (2**31, "i8", "i4"),
            (-1, "i8", "u8"),
            (0.5, "f4", "i8"),
            (np.nan, "f4", "i8"),
            (2.0**63, "f8", "i8"),
            (2**24 + 1, "i4", "f4"),
            (2, "i4", "?"),
        ],
    )
    def test_refuses_values_that_do_not_fit(self, value, stored, wanted):
        message = refusal("run", echo_model(x=(wanted, [2])), npy(np.array([1, value], stored)))
        assert "element 1" in message and "does not fit" in message

    def test_refuses_a_wrong_shape(self):
        message = refusal("run", echo_model(x=("f4", [2, 3])), npy(np.zeros((3, 2), "f4")))
        assert '"x.npy": input 0 "x": expected FLOAT32 [2, 3], found FLOAT32 [3, 2]' in message

    @pytest.mark.parametrize(
        ("descr", "shape", "cause"),
        [
            ("'<f4'", "(3,)", "cut short"),
            ("'<f4'", "(1,)", "goes on after"),
            ("'<f4'", "(30000000000,)", "cut short"),
            ("'<f4'", "(4294967296, 4294967296)", "elements"),
            ("'<f4'", "(" + "1," * 99 + ")", "rank"),
            ("'<f4'", "(-1,)", "expected a dimension"),
            ("'<f4'", "(2", "expected a shape"),
            ("'|O'", "(2,)", '"|O"'),
            ("'\x1b[2J'", "(2,)", "\\x1b[2J"),
            ("[('a', '<f4')]", "(2,)", "records"),
        ],
    )
    def test_refuses_a_bad_header(self, descr, shape, cause):
        header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}".encode()
        write("x.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(8))
        assert cause in refusal("run", echo_model(x=("f4", [2])), "x.npy")


class TestImages:
    @pytest.mark.parametrize("size", [(7, 5), (40, 30), (97, 11), (1, 1)])
    def test_resizes_like_pillow_in_both_layouts(self, rng, size):
        image = noise(rng, 30, 40, 3)
        expected = pillow_resize(image, size)
        content = encoded(image, "PNG")
        assert_allclose(seen(content, [1, 3, *size[::-1]])[0], expected, atol=1e-5)
        if size[1] != 1:
            nhwc = seen(content, ["n", *size[::-1], 3])[0]
            assert_allclose(nhwc, expected.transpose(1, 2, 0), atol=1e-5)

    def test_imagenet_crops_and_normalises(self, rng):
        image = noise(rng, 64, 100, 3)
        pixels = pillow_resize(image, (16, 16), box=(22, 4, 78, 60)).transpose(1, 2, 0)
        expected = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        result = seen(encoded(image, "PNG"), [16, 16, 3], "--imagenet")
        assert_allclose(result, expected, atol=1e-5)

    def test_bgr_comes_before_mean_and_std(self, rng):
        image = noise(rng, 5, 6, 3)
        options = ["--bgr", "--mean", "0.1,0.2,0.3", "--std", "2"]
        expected = (np.asarray(image)[..., ::-1] / 255 - [0.1, 0.2, 0.3]) / 2
        assert_allclose(seen(encoded(image, "PNG"), [5, 6, 3], *options), expected, atol=1e-6)

    @pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
    @pytest.mark.parametrize(("channels", "wanted"), [(1, "L"), (3, "RGB"), (4, "RGBA")])
    def test_png_modes(self, rng, mode, channels, wanted):
        content = encoded(noise(rng, 5, 6, 4).convert(mode), "PNG")
        expected = Image.open(io.BytesIO(content)).convert("RGBA")
        if channels != 4:
            expected = Image.alpha_composite(Image.new("RGBA", expected.size, "white"), expected)
        result = seen(content, ["h", "w", channels], dtype=np.uint8)
        assert_allclose(result.astype(int), np.atleast_3d(expected.convert(wanted)), atol=1)

    def test_keeps_sixteen_bits(self, rng):
        pixels = rng.integers(0, 65536, (5, 6), np.uint16)
        result = seen(encoded(Image.fromarray(pixels), "PNG"), [1, 5, 6])
        assert_allclose(result[0], pixels / 65535, atol=1e-6)

    @pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
    @pytest.mark.parametrize("progressive", [False, True])
    def test_jpeg_modes(self, rng, mode, progressive):
        image = noise(rng, 16, 24, 3).convert(mode)
        content = encoded(image, "JPEG", progressive=progressive, subsampling=0)
        expected = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))
        assert_allclose(seen(content, [16, 24, 3]) * 255, expected, atol=1.01)

    def test_motion_jpeg_has_the_standard_huffman_tables(self, rng):
        content = frame = encoded(noise(rng, 16, 24, 3), "JPEG")
        while (at := frame.find(b"\xff\xc4")) > 0:
            frame = frame[:at] + frame[at + 2 + int.from_bytes(frame[at + 2 : at + 4]) :]
        assert len(frame) < len(content) - 400
        assert_allclose(seen(frame, [16, 24, 3]) * 255, Image.open(io.BytesIO(content)), atol=1.01)

    @pytest.mark.parametrize("channels", [3, 4])
    @pytest.mark.parametrize("lossless", [False, True])
    def test_webp(self, rng, channels, lossless):
        content = encoded(noise(rng, 9, 14, channels), "WEBP", lossless=lossless)
        result = seen(content, ["h", "w", channels], dtype=np.uint8)
        assert_array_equal(result, Image.open(io.BytesIO(content)))

    @pytest.mark.parametrize(
        ("kind", "endian"), [("JPEG", ">"), ("JPEG", "<"), ("PNG", ">"), ("WEBP", "<")]
    )
    @pytest.mark.parametrize("orientation", range(1, 9))
    def test_exif_orientation(self, rng, kind, endian, orientation):
        exif = Image.Exif()
        exif.endian = endian
        exif[0x10F] = "camera"
        exif[0x112] = orientation
        content = encoded(noise(rng, 8, 16), kind, exif=exif)
        expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("L"))
        assert_allclose(seen(content, [1, "h", "w"])[0] * 255, expected, atol=1.01)

    @pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
    @pytest.mark.parametrize("kept", [14, 300, -3])
    def test_refuses_a_cut_file(self, rng, kind, kept):
        write("picture", encoded(noise(rng, 30, 40, 3), kind)[:kept])
        assert "cut short" in refusal("run", "picture")

    def test_refuses_too_many_pixels(self, rng):
        content = encoded(noise(rng, 2, 2), "PNG")
        chunk = b"IHDR" + struct.pack(">II", 20000, 20000) + content[24:29]
        write("picture", content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:])
        assert "20000 by 20000" in refusal("run", "picture")

    @pytest.mark.parametrize(("kind", "name"), [("GIF", "GIF"), ("BMP", "BMP")])
    def test_names_other_formats(self, rng, kind, name):
        write("picture.png", encoded(noise(rng, 4, 4, 3), kind))
        assert name in refusal("run", DIGITS / "digits.onnx", "picture.png")

    @pytest.mark.parametrize(
        ("dtype", "shape", "options", "cause"),
        [
            ("f4", [1, 64], [], "3 or 4 axes"),
            ("f4", [1, 5, 8, 8], [], "channels"),
            ("f4", [2, 3, 8, 8], [], "batch of 1"),
            ("f4", [1, 3, 8, 8], ["--mean", "0,1"], "--mean has 2 values"),
            ("u1", [1, 3, 8, 8], ["--imagenet"], "float input"),
        ],
    )
    def test_refuses_an_input_that_takes_no_image(self, dtype, shape, options, cause):
        model = echo_model(x=(dtype, shape))
        assert cause in refusal("run", model, DIGITS / "sample_0.png", *options)


class TestArguments:
    @pytest.fixture
    def pair(self):
        npy([1], "one.npy")
        npy([2], "b c=два.NPY")
        return echo_model(a=("i8", [1]), b=("i8", [1]))

    def test_files_go_by_position_or_name(self, pair):
        assert outputs(pair, "one.npy", "b c=два.NPY") == [1, 2]
        assert outputs(pair, "one.npy", "a=b c=два.NPY") == [2, 1]

    @pytest.mark.parametrize(
        ("files", "cause"),
        [
            (["one.npy"], 'input 1 "b" has no file'),
            (["one.npy"] * 3, "no input is left"),
            (["a=one.npy"] * 2, "given twice"),
            (["c=one.npy"], 'no input "c"; the model takes "a" (INT64 [1])'),
            (["one.npy", "absent.npy"], "No such file"),
            (["one.npy", "."], "directory"),
            (["one.npy", "model.onnx"], "expected a .npy, PNG, JPEG, WebP or WAV"),
        ],
    )
    def test_refuses_wrong_files(self, pair, files, cause):
        assert cause in refusal("run", pair, *files)

    @pytest.mark.parametrize(
        "arguments",
        [
            "",
            "walk",
            "run --\x1b[2J",
            "run --top 0",
            "run --std 0",
            "run --crop nan",
            "run --threads 1.5",
            "run --seed -1",
            "bench --runs 2 --seconds 1",
            "compile model.onnx",
        ],
    )
    def test_wrong_usage(self, arguments):
        assert "--help" in refusal(*arguments.split(), code=2)

    def test_leading_zeros_do_not_mean_octal(self):
        model = echo_model(x=("f4", [1, "n"]))
        result = report("bench", model, "--runs", "010", "--dynamic-size", "064")
        assert (result["runs"], result["inputs"][0]["shape"]) == (10, [1, 64])
        assert "(seed 10)" in nnrt("run", model, "--seed", "010").stdout

    def test_bad_models(self):
        assert "No such file" in refusal("run", "absent.onnx")
        write("cut.onnx", (DIGITS / "digits.onnx").read_bytes()[:5000])
        assert "cut.onnx" in refusal("run", "cut.onnx")
        write("lfs.onnx", b"version https://git-lfs.github.com/spec/v1\n")
        assert "Git LFS pointer" in refusal("run", "lfs.onnx")
        x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
        model = save_model([helper.make_node("Frobnicate", ["x"], ["y"])], [x], [y])
        assert "Frobnicate" in refusal("run", model)

    def test_help_and_version(self):
        assert re.fullmatch(r"nnrt \d+\.\d+\.\d+\n", nnrt("--version").stdout)
        pages = ("cli.md", "language-models.md")
        manual = "".join((ohnn.ROOT / "docs" / page).read_text() for page in pages)
        for command in (
            "run",
            "chat",
            "generate",
            "bench",
            "compile",
            "inspect",
            "check",
            "devices",
        ):
            flags = set(re.findall(r"--[a-z-]+", nnrt(command, "--help").stdout))
            assert "--json" in flags
            assert [flag for flag in flags if flag not in manual] == []


class TestRandomInputs:
    def test_follow_the_seed(self):
        model = echo_model(x=("f4", [1000]))
        first, again, other = (outputs(model, "--seed", seed)[0] for seed in (1, 1, 2))
        assert_array_equal(first, again)
        assert not np.array_equal(first, other)
        assert -1 <= first.min() < -0.9 and 0.9 < first.max() <= 1

    def test_suit_a_language_model(self):
        names = ("input_ids", "attention_mask", "token_type_ids", "position_ids", "position_mask")
        model = echo_model(**dict.fromkeys(names, ("i8", ["batch", "length"])))
        ids, mask, types, positions, other_mask = outputs(model, "--dynamic-size", 50)
        assert ids.shape == (1, 50) and ids.min() >= 0 and 50 < ids.max() < 100
        assert (mask == 1).all() and (other_mask == 1).all() and not types.any()
        assert_array_equal(positions, [np.arange(50)])

    def test_shape_fixes_dimensions(self):
        model = echo_model(x=("f4", ["n", 3, "w"]))
        assert outputs(model, "--shape", "x:2x3x5")[0].shape == (2, 3, 5)
        assert "[2, 4, 5]" in refusal("run", model, "--shape", "x:2x4x5")


class TestResults:
    @pytest.fixture
    def scores(self):
        return echo_model(x=("f4", [1, 3])), npy(np.float32([[1, 3, 2]]))

    def test_top_classes_of_each_row(self, rng):
        scores = rng.standard_normal((3, 20, 1, 1)).astype("f4")
        model = echo_model(x=("f4", scores.shape))
        (run,) = report("run", model, npy(scores), "--top", 4, "--softmax")["runs"]
        for row, top in zip(scores.squeeze(), run["outputs"][0]["top"], strict=True):
            best = np.argsort(-row)[:4]
            assert [entry["index"] for entry in top] == list(best)
            expected = np.exp(row[best]) / np.exp(row).sum()
            assert_allclose([entry["score"] for entry in top], expected, rtol=1e-5)

    def test_nan_ranks_last_and_keeps_json_valid(self):
        model = echo_model(x=("f4", [4]))
        (run,) = report("run", model, npy(np.float32([np.nan, 1, 2, 1])), "--top", 9)["runs"]
        (output,) = run["outputs"]
        assert [entry["index"] for entry in output["top"][0]] == [2, 1, 3, 0]
        assert output["first_values"] == [None, 1, 2, 1] and output["max"] is None

    def test_summary(self):
        text = nnrt("run", echo_model(x=("i8", [10])), npy(np.arange(10))).stdout
        assert text.splitlines() == [
            "x.npy",
            "  x_out: INT64 [10]",
            "    0 1 2 3 4 5 6 7 ...",
            "    min 0, max 9, mean 4.5",
        ]

    @pytest.mark.parametrize(
        "content",
        [
            "ant\nbee, wasp\n猫".encode(),
            "\r\nant\r\n\r\nbee, wasp \r\n猫\r\n\r\n".encode("utf-8-sig"),
            "ant\r\nbee, wasp\r\n猫\r\n".encode("utf-16"),
            "\ufeffant\rbee, wasp\r猫\r".encode("utf-16-be"),
            'ant,\n"bee, wasp",\n猫,\n,\n'.encode(),
        ],
    )
    def test_labels(self, scores, content):
        (run,) = report("run", *scores, "--labels", write("labels", content))["runs"]
        assert [entry["label"] for entry in run["outputs"][0]["top"][0]] == [
            "bee, wasp",
            "猫",
            "ant",
        ]

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            (b"background\na\nb\nc\n", 'has 4 labels, but output "x_out" has 3 classes'),
            (b"a\ncaf\xe9\nc\n", "line 2"),
            (b"a\nb\n\x1b[2J\n", "line 3"),
            (b"\n\n", "no labels"),
        ],
    )
    def test_refuses_labels(self, scores, content, cause):
        assert cause in refusal("run", *scores, "--labels", write("labels", content))

    def test_names_stay_text(self, tmp_path):
        names = ["../up", "..\\up", "/root", 'a"b\n\x1b[2J\x9b\x7f', "n" * 300]
        model = echo_model(**dict.fromkeys(names, ("f4", [1])))
        nnrt("run", model)
        (run,) = report("run", model, "-o", "deep/out")["runs"]
        assert [output["name"] for output in run["outputs"]] == [name + "_out" for name in names]
        assert [path.parent for path in tmp_path.rglob("*.npy")] == [tmp_path / "deep/out"] * 5

    def test_one_file_cannot_hold_several_outputs(self):
        assert "give --output a folder" in refusal("run", "-o", "y.npy")

    def test_reports_a_full_disk(self):
        with Path("/dev/full").open("w") as full:
            result = subprocess.run([NNRT, "devices"], stdout=full, stderr=subprocess.PIPE)
        assert result.returncode == 1 and b"standard output" in result.stderr


class TestOtherCommands:
    def test_devices_are_those_of_the_library(self):
        names = list(ohnn.devices())
        assert [device["name"] for device in report("devices")["devices"]] == names
        assert [line.split()[0] for line in nnrt("devices").stdout.splitlines()] == names
        assert "NNRT_DEVICES" in nnrt("devices", code=1, NNRT_DEVICES="abacus").stderr
        assert '"abacus"; the devices are' in refusal("run", "--device", "abacus")

    def test_bench(self, device):
        result = report("bench", DIGITS / "digits.onnx", "--runs", 7, "-d", device, "-t", 2)
        assert (result["runs"], result["device"], result["threads"]) == (7, device, 2)
        assert result["inputs"][0]["shape"] == [1, 1, 8, 8]
        assert 0 < result["min_ms"] <= result["median_ms"] <= result["p90_ms"]
        assert "median" in nnrt("bench", "--seconds", 0.01).stdout

    def test_bench_varies_lengths(self):
        model = echo_model(past=(np.float32, ["B", 2, "P"]), token=(np.int64, ["B", 1]))
        arguments = "--vary", 3, "--size", "past:4x2x7", "--runs", 5
        result = report("bench", model, *arguments)
        assert (result["lengths"], result["inputs"][0]["shape"]) == (3, [4, 2, 7])
        assert "5 runs through 3 lengths" in nnrt("bench", model, *arguments).stdout
        assert "a dynamic axis after its first" in refusal("bench", "--vary", 3)
        assert "absent" in refusal("bench", model, "--size", "absent:1")
        assert "past" in refusal("bench", model, "--size", "past:1x3x7")

    def test_bench_reaches_its_last_length(self):
        nodes = [helper.make_node("Add", ["x", "three"], ["y"])]
        x, y, three = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, extent])
            for name, extent in [("x", "N"), ("y", 3), ("three", 3)]
        )
        arguments = "bench", save_model(nodes, [x, three], [y]), "--dynamic-size", 3, "--runs", 4
        assert report(*arguments)["lengths"] == 1
        assert "[1, 4]" in refusal(*arguments, "--vary", 2)

    def test_compiled_model_agrees_with_onnx_runtime(self, rng, device):
        source = DIGITS / "digits.onnx"
        result = report("compile", source, "-o", "digits.nnrt", "--shape", "image:3x1x8x8")
        assert result["bytes"] == Path("digits.nnrt").stat().st_size
        images = rng.random((3, 1, 8, 8), np.float32)
        (expected,) = onnxruntime.InferenceSession(source).run(None, {"image": images})
        assert_allclose(outputs("digits.nnrt", npy(images), "-d", device)[0], expected, atol=1e-5)
        assert outputs("digits.nnrt")[0].shape == (3, 10)

    def test_compile_keeps_its_source(self):
        model = echo_model(x=("f4", [1]))
        assert "would replace" in refusal("compile", model, "-o", f"./{model}")
        assert "cannot write" in refusal("compile", model, "-o", "absent/model.nnrt")
