"""A pytest plug-in that keeps the models, files and calls of the system tests as fuzzing seeds.

PYTHONPATH=test/fuzz:test/system pytest -p collect_seeds --seeds=FOLDER test/system
"""

import ctypes
import hashlib
import os
import re
from pathlib import Path

import driver_messages
import numpy as np
import ohnn
import pytest

MOST_BYTES = 32 << 10
# A cache that is no larger than this beside its model holds nothing of the device's.
STAMP_BYTES = 192
FILE_TARGETS = {".json": "case", ".jsonc": "case", ".npy": "array", ".npz": "array", ".pb": "array"}
FILE_TARGETS[".gguf"] = "gguf"
MARKED_TARGETS = {b"TFL3": "tflite", b"MSL2": "mindspore"}
FOLDER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
RUN_SCRIPT = ["Compilation_Construct", "Compilation_Build", "Executor_Construct", "Infer 3 1,0,2"]


def pytest_addoption(parser):
    parser.addoption("--seeds", type=Path, required=True, help="gets a folder for each target")


def word(values):
    return ",".join(map(str, values)) or "-"


class Script:
    """The calls that build a model, in the language of api_target.cc."""

    def __init__(self):
        self.lines = []
        self.types = []
        self.operand = {}

    def record(self, function, _handle=None, *arguments):
        name = function.removeprefix("OH_NN")
        if name.startswith("TensorDesc_Set"):
            self.operand[name.removeprefix("TensorDesc_Set")] = arguments[0]
        elif name == "Model_AddTensorToModel":
            operand, self.operand = self.operand, {}
            self.types.append(operand.get("DataType", 0))
            shape = word(operand.get("Shape", []))
            self.lines.append(f"Operand {self.types[-1]} {operand.get('Format', 0)} {shape}")
        elif name == "Model_SetTensorData" and arguments[0] < len(self.types):
            index, data, _ = arguments
            values = np.frombuffer(data, ohnn.DTYPES[self.types[index]])[:12]
            self.lines.append(f"Values {index} {word(f'{float(x):g}' for x in values)}")
        elif name.startswith("QuantParam_Set"):
            self.lines += ["QuantParam_Create"] * name.endswith("Scales")
            self.lines.append(f"{name} {word(arguments[0])}")
        elif name.startswith("Model_"):
            self.lines.append(" ".join([name, *map(self.spell, arguments)]).strip())

    @staticmethod
    def spell(argument):
        indices = getattr(argument, "_obj", None)
        if hasattr(indices, "size"):
            return word(indices.data[: indices.size] if indices.size else [])
        return str(argument) if isinstance(argument, int) else ""

    def take(self):
        lines, self.lines, self.types = self.lines, [], []
        return "\n".join(["Model_Construct", *lines, *RUN_SCRIPT, ""]).encode()


class Collector:
    """The variants of a test mostly differ in their numbers alone, so they share a few files."""

    def __init__(self, folder, test):
        self.folder = folder
        self.test = test
        self.script = Script()

    def path(self, target, slot=""):
        return self.folder / target / hashlib.sha1(f"{self.test} {slot}".encode()).hexdigest()

    def keep(self, target, data, slot=""):
        if 0 < len(data) <= MOST_BYTES:
            (self.folder / target).mkdir(exist_ok=True)
            self.path(target, slot).write_bytes(data)

    def keep_session(self, session, source):
        if isinstance(source, ohnn.Model):
            self.keep("api", self.script.take())
        elif isinstance(source, bytes):
            self.keep(MARKED_TARGETS.get(source[4:8], "onnx"), source, "bytes")
        elif os.fsdecode(source).endswith(".onnx"):
            self.keep("onnx", read_if_small(Path(source)), "file")
        if not self.path("nnrt").exists():
            model = save_model(session.compilation, self.folder / f"saved-{os.getpid()}")
            self.keep("nnrt", model)
            if len(cache := export_cache(session.compilation)) > len(model) + STAMP_BYTES:
                self.keep("cache", cache)
            if isinstance(source, ohnn.Model):
                self.keep("requests", driver_messages.requests(model, session))
                self.keep("replies", driver_messages.replies(session))


def read_if_small(path):
    small = path.is_file() and path.stat().st_size <= MOST_BYTES and os.access(path, os.R_OK)
    return path.read_bytes() if small else b""


def save_model(compilation, path):
    ohnn.library()["NNRT_SaveCompilation"](compilation, bytes(path))
    model = read_if_small(path)
    path.unlink(missing_ok=True)
    return model


def export_cache(compilation):
    """Empty if the device has none, or it is too large."""
    buffer, size = ctypes.create_string_buffer(MOST_BYTES), ctypes.c_size_t()
    export = ohnn.library()["OH_NNCompilation_ExportCacheToBuffer"]
    failed = export(compilation, buffer, ctypes.c_size_t(MOST_BYTES), ctypes.byref(size))
    return b"" if failed else buffer.raw[: size.value]


@pytest.fixture(autouse=True)
def collect_seeds(request):
    # The first parameter after the device is mostly the operator.
    words = [part for part in re.split(r"[][-]", request.node.name) if part not in ohnn.devices()]
    collector = Collector(request.config.getoption("seeds"), [request.path.name, *words[:2]])
    collector.folder.mkdir(parents=True, exist_ok=True)
    call, open_session = ohnn.call, ohnn.Session.__init__

    def recorded_call(function, *arguments):
        call(function, *arguments)
        collector.script.record(function, *arguments)

    def recorded_session(session, source, *arguments, **keywords):
        open_session(session, source, *arguments, **keywords)
        collector.keep_session(session, source)

    folder = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ohnn, "call", recorded_call)
        patch.setattr(ohnn.Session, "__init__", recorded_session)
        yield
    for path in sorted(folder.rglob("*")) if folder else []:
        if path.name == FOLDER_FILES[-1]:
            collector.keep(
                "folder", b"\0".join(read_if_small(path.with_name(name)) for name in FOLDER_FILES)
            )
        elif path.suffix in FILE_TARGETS and path.name not in FOLDER_FILES:
            collector.keep(FILE_TARGETS[path.suffix], read_if_small(path), path.name)
