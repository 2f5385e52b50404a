"""Files as people really have them, and names that are anything but tame."""

import io
import json
import pickle
import re
import shutil
import struct
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import ohnn
import onnx
import pytest
from command import echo_model, nnrt, outputs, refusal, report, save_model, write
from numpy.testing import assert_array_equal
from onnx import helper, numpy_helper
from onnx_text import parse

pytestmark = pytest.mark.usefixtures("in_empty_folder")

DIGITS = ohnn.ROOT / "models/digits"


def zipped(*names, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name in names:
            with archive.open(name, "w") as file:
                np.save(file, np.int64([1]))
    return buffer.getvalue()


class TestNpz:
    @pytest.fixture
    def pair(self):
        return echo_model(a=("i8", [1]), b=("i8", [1]))

    @pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
    def test_arrays_go_by_name_and_are_read_as_npy_files_are(self, rng, save):
        image = np.asfortranarray(rng.random((300, 400)).astype(">f8"))
        ids = np.arange(5, dtype=np.int32)
        save("in.npz", **{"ids/层": ids, "notes": np.array([{}]), "image": image})
        model = echo_model(image=("f4", [1, 300, 400]), **{"ids/层": ("i8", [5])})
        found = outputs(model, "in.npz")
        assert_array_equal(found[0], image.astype("f4")[None], strict=True)
        assert_array_equal(found[1], ids.astype("i8"), strict=True)
        notes = nnrt("run", model, "in.npz").stderr
        assert "left out 1 array" in notes and '"in.npz[image]": converted FLOAT64' in notes

    def test_mixes_with_other_files(self, pair):
        np.savez("numbered.npz", [1], [2])
        np.savez("lone.npz", whatever=[3])
        np.savez("b.npz", b=[4])
        np.savez("both.npz", b=[5], a=[6])
        np.save("seven.npy", [7])
        assert outputs(pair, "numbered.npz") == [1, 2]
        assert outputs(pair, "lone.npz", "seven.npy") == [3, 7]
        assert outputs(pair, "b.npz", "seven.npy") == [7, 4]
        assert outputs(pair, "b=lone.npz", "a=both.npz") == [6, 3]
        assert "given twice" in refusal("run", pair, "both.npz", "b.npz")

    def test_a_model_with_one_input_runs_on_each_numbered_array(self):
        np.savez("in.npz", *([i] for i in range(12)))
        runs = report("run", echo_model(x=("i8", [1])), "in.npz")["runs"]
        assert [run["outputs"][0]["first_values"] for run in runs] == [[i] for i in range(12)]

    def test_does_not_guess(self, pair):
        np.savez("in.npz", first=[1], second=[2])
        message = refusal("run", pair, "in.npz")
        assert 'the file has "first", "second", and the model takes "a"' in message
        np.savez("in.npz", [1], [2])
        assert 'named after input 1 "b"' in refusal("run", pair, "b=in.npz")

    def test_refuses_damage(self, pair):
        np.savez("in.npz", a=[0x1122334455], b=[2])
        whole = Path("in.npz").read_bytes()
        entry = whole.index(b"PK\1\2")
        huge = whole[: entry + 20] + struct.pack("<II", 2**31, 2**31) + whole[entry + 28 :]
        for damaged in (whole[:100], whole[:-30], whole.replace(b"\x55\x44\x33", b"UUU"), huge):
            assert "cut short or damaged" in refusal("run", pair, write("in.npz", damaged))
        other = zipped("a.npy", "b.npy", method=zipfile.ZIP_LZMA)
        assert "compressed as NumPy never does" in refusal("run", pair, write("in.npz", other))

    def test_as_a_mac_zips_it(self):
        archive = write("in.zip", zipped("in.npy", "__MACOSX/._in.npy"))
        assert outputs(echo_model(x=("i8", [1])), archive) == [1]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\nsize 9\r\n", "Git LFS"),
        (b"\n\n<!DOCTYPE html>\n<html lang='en'>", "an HTML page"),
        (b"\xef\xbb\xbf<!-- moved -->\r\n<HTML>", "an HTML page"),
        (b"IMOD\0\1\0\0" + bytes(256), ".om"),
        (zipped("model/data/0", "model/data.pkl", "model/version"), ".pt"),
        (pickle.dumps(0x1950A86A20F9469CFC6C, 2), ".pt"),
        (pickle.dumps(0x1950A86A20F9469CFC6C, 4), ".pt"),
        (zipped("model.onnx"), "a ZIP archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model_is_named(content, kind):
    path = write("model.onnx", content)
    for command in (["run"], ["bench"], ["inspect"], ["compile", "-o", "out.nnrt"]):
        assert kind in refusal(*command, path)
    assert kind in nnrt("check", path, code=1).stdout
    assert kind in refusal("run", DIGITS / "digits.onnx", path)
    for source in (path, content):
        with pytest.raises(ohnn.Error) as caught:
            ohnn.Session(source)
        assert kind in caught.value.text and caught.value.code == ohnn.ENUMS["FAILED"]


def test_paths_with_spaces_other_scripts_and_capitals():
    folder = Path("мои модели 模型 (2)")
    folder.mkdir()
    model = shutil.copy(DIGITS / "digits.onnx", folder / "ЦИФРЫ.ONNX")
    picture = shutil.copy(DIGITS / "sample_7.png", folder / "семь 7.PNG")
    labels = write(folder / "NAMES.TXT", "\n".join("零一二三四五六七八九").encode())
    nnrt("compile", model, "-o", folder / "OUT.NNRT")
    result = folder / "Y.NPY"
    text = nnrt("run", folder / "OUT.NNRT", picture, "-l", labels, "-k", 1, "-o", result).stdout
    assert "七" in text and np.load(result).argmax() == 7

    data = folder / "test/test_data_set_0"
    data.mkdir(parents=True)
    shutil.move(echo_model(x=("f4", [1])), data.parent / "MODEL.ONNX")
    for name, value in (("input_0.PB", 1), ("output_0.PB", 1.25)):
        write(data / name, numpy_helper.from_array(np.float32([value])).SerializeToString())
    write(data.parent / "data.JSON", b'{"atol": 0.5}')
    assert nnrt("check", folder).stdout == "3 passed, 0 failed, 0 unsupported\n"


@pytest.mark.parametrize("victim", ["model.onnx", "weights.npy", "link.npy"])
@pytest.mark.parametrize(
    "command", ["run -o", "compile -o", "bench --trace", "inspect --dot", "check --junit"]
)
def test_no_output_replaces_the_model_or_its_weights(command, victim):
    model = parse("(float[2] x) => (float[2] y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.float32([1, 2]), "w"))
    onnx.save(
        model, "model.onnx", save_as_external_data=True, location="weights.npy", size_threshold=0
    )
    Path("link.npy").symlink_to("weights.npy")
    before = Path(victim).read_bytes()
    name, option = command.split()
    nnrt(name, "model.onnx", option, victim, code=1)
    assert Path(victim).read_bytes() == before


def test_no_output_replaces_an_input():
    np.save("x.npy", np.float32([1]))
    assert "would replace" in refusal("run", echo_model(x=("f4", [1])), "x.npy", "-o", "x.npy")


# The question marks become bytes that are not UTF-8.
NAME = "../../a/\"'<b>&]]>\\N%n%s\n\r\t\0\x1b[2J\x7f\x9b\ufffe??"
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def hostile_model(operator="Relu", source=NAME + "x", **attributes):
    x, y = (helper.make_tensor_value_info(NAME + end, onnx.TensorProto.FLOAT, [2]) for end in "xy")
    node = helper.make_node(operator, [source], [y.name], NAME, **attributes)
    saved = Path(save_model([node], [x], [y]))
    model = onnx.load(saved)
    model.graph.name = model.producer_name = NAME
    saved.unlink()
    path = 'm "<&>\n\x1b[2J\udcff.onnx'
    return write(path, model.SerializeToString().replace(b"??", b"\xff\xc3"))


class TestNamesStayText:
    """`nnrt` itself asserts that all output is UTF-8 with no control character."""

    @pytest.mark.parametrize(
        "command",
        [
            "run -o out",
            "bench --runs 1 --profile --trace out.json",
            "compile -o out.nnrt",
            "inspect --device cpu --dot out.dot",
            "inspect --device reference",
            "check -v --junit out.xml",
        ],
    )
    def test_in_each_command(self, command, tmp_path):
        name, *options = command.split()
        model = hostile_model()
        lines = nnrt(name, model, *options, NNRT_LOG="info").stdout.splitlines()
        assert not any(line.endswith(("%s", "<&>")) for line in lines), "a name broke its line"
        assert report(name, model, *options)
        for path in set(tmp_path.rglob("*")) - {tmp_path / model}:
            assert re.fullmatch(r"out(\.\w+|/\w+\.npy)?", str(path.relative_to(tmp_path)))
        if "out.json" in options:
            events = json.loads(Path("out.json").read_text("ascii"))["traceEvents"]
            assert events[1]["name"].startswith(NAME[:-2])
        if "out.xml" in options:
            case = ElementTree.parse("out.xml").find(".//testcase")
            assert case.get("name") == 'm "<&>\\x0a\\x1b[2J\\xff.onnx'
        if "out.dot" in options:
            drawing = Path("out.dot").read_text()
            outside_strings = re.sub(r'"(?:[^"\\\n]|\\.)*"', "", drawing)
            assert not CONTROLS.search(drawing) and not re.search(r'["<&/]', outside_strings)

    @pytest.mark.parametrize(
        "fault",
        [
            {"operator": NAME},
            {"domain": NAME},
            {"source": NAME + "z"},
            {"operator": "Gelu", "approximate": NAME},
            {"operator": "Flatten", "axis": 9},
            {"operator": "MaxPool", "auto_pad": NAME, "kernel_shape": [1]},
        ],
    )
    def test_in_errors(self, fault):
        model = hostile_model(**fault)
        assert refusal("run", model).count("\n") == 1
        nnrt("check", model, write("junk.json", b"["), "--junit", "out.xml", code=1)
        assert ElementTree.parse("out.xml").find(".//testcase/*").get("message")
        with pytest.raises(ohnn.Error) as caught:
            ohnn.Session(Path(model).read_bytes())
        assert not CONTROLS.search(caught.value.text) and "\n" not in caught.value.text

    @pytest.mark.parametrize("in_process", ["0", "1"])
    def test_from_a_driver(self, monkeypatch, in_process):
        monkeypatch.setenv("NNRT_DRIVER_PATH", str(ohnn.LIBRARY_DIR.parent / "test/drivers"))
        monkeypatch.setenv("NNRT_DRIVER_IN_PROCESS", in_process)
        monkeypatch.setenv("NNRT_TEST_FAULT", "hostile_text")
        monkeypatch.setenv("NNRT_LOG", "info")
        monkeypatch.delenv("NNRT_DEVICES", raising=False)
        shown = '"<&>\\x0a\\x1b[2J\\xff'
        assert shown in nnrt("devices").stdout
        assert report("devices")["devices"][-1]["description"] == shown
        model = hostile_model()
        assert shown in refusal("run", model, "-d", "faulty")
        assert shown in nnrt("inspect", model, "-d", "faulty").stdout
        nnrt("check", "-d", "faulty", "-f", "/Relu: FLOAT32 #2", "--junit", "out.xml", code=1)
        assert shown in ElementTree.parse("out.xml").find(".//failure").get("message")
