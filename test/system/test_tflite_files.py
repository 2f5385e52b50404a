"""TFLite files as a whole: names, metadata, the commands, and damage."""

import io
import struct
import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from command import nnrt, outputs, refusal, report, write
from ohnn import ROOT, Error, Session
from PIL import Image
from tflite_models import (
    REFERENCE,
    XNNPACK,
    Graph,
    Model,
    Tensor,
    const,
    fed,
    litert,
    schema,
    single,
    table,
)

pytestmark = pytest.mark.usefixtures("in_empty_folder")
X = np.float32([[1, -2, 3]])


def scaler():
    return single("MUL:Mul", fed(X), [2.0, 3.0, 4.0])


def refused(graph):
    with pytest.raises(Error) as error:
        Session(graph.model.bytes(), "cpu")
    return error.value.text


@pytest.mark.parametrize(
    "path", sorted(ROOT.parent.glob("shared/models/*.tflite")), ids=lambda path: path.name
)
def test_a_real_file_is_as_close_as_litert_is_to_itself(path, device, rng):
    ours = theirs = 0
    with Session(str(path), device) as session:
        (info,) = session.inputs
        # A rounding that falls the other way shows in few inputs, so both sides need many.
        for _ in range(64):
            x = rng.integers(-99, 99, [max(n, 1) for n in info.shape]).astype(info.dtype)
            first, second = (
                litert(path.read_bytes(), [x], k)[0] * 1.0 for k in (REFERENCE, XNNPACK)
            )
            theirs = max(theirs, abs(first - second).max())
            (result,) = session.run(x)
            ours = max(ours, min(abs(result - first).max(), abs(result - second).max()))
    assert ours <= max(theirs, 1e-4)


def test_the_signature_names_the_ends():
    graph = scaler()
    assert report("inspect", write("a.tflite", graph.model.bytes()))["inputs"][0]["name"] == "t0"
    graph.model.root.signatureDefs = [
        table(
            "SignatureDef",
            inputs=[table("TensorMap", name="pixels", tensorIndex=0)],
            outputs=[table("TensorMap", name="scores", tensorIndex=2)],
        )
    ]
    summary = report("inspect", write("a.tflite", graph.model.bytes()))
    assert [summary[end][0]["name"] for end in ("inputs", "outputs")] == ["pixels", "scores"]


def test_weights_may_follow_the_flatbuffer():
    graph = scaler()
    buffer = graph.model.root.buffers[1]
    weights, buffer.data, buffer.offset, buffer.size = bytes(buffer.data), None, 1001, 12
    data = graph.model.bytes().ljust(1001, b"\0") + weights
    with Session(data, "cpu") as session:
        assert session.run(X)[0].tolist() == [[2, -6, 12]]
    with pytest.raises(Error, match="needs 12 bytes from offset 1001, and the file is cut short"):
        Session(data[:-1], "cpu")


def test_bfloat16_weights():
    weights = Tensor(np.float32, (3,), struct.pack("<3H", 0x3FC0, 0xC000, 0))
    weights.fields = {"type": schema.TensorType.BFLOAT16}
    graph = Model().main
    graph.give(graph.op("ADD:Add", graph.op("CAST", weights), fed(X)))
    with Session(graph.model.bytes(), "cpu") as session:
        assert session.run(X)[0].tolist() == [[2.5, -4, 3]]


def test_a_list_is_filled_item_by_item(device):
    """As the converter writes a Keras layer that returns its sequence."""
    model, items = Model(), np.zeros((4, 1, 3), np.float32)
    test = Graph(model)
    count, _, _ = (test.known[test.add(fed(each))] for each in (0, items, X))
    test.give(test.op("LESS", count, 3, out=np.bool_))
    body = Graph(model)
    index, whole, row = (body.known[body.add(fed(each))] for each in (0, items, X))
    following = body.op("ADD:Add", index, 1, out=np.int32)
    head, tail = (
        body.op(
            "CONCATENATION:Concatenation",
            body.op("RESHAPE", first, [1], out=np.int32),
            [rest] * 2,
            out=np.int32,
        )
        for first, rest in ((index, -1), (following, 0))
    )
    parts = (
        body.op("SLICE", whole, [0] * 3, head),
        body.op("RESHAPE", row, [1, 1, 3]),
        body.op("SLICE", whole, tail, [-1] * 3),
    )
    body.give(
        following, body.op("CONCATENATION:Concatenation", *parts), body.op("ADD:Add", row, row)
    )
    results = model.main.op(
        "WHILE:While",
        0,
        items,
        fed(X),
        out=[np.int32, np.float32, np.float32],
        condSubgraphIndex=test.index,
        bodySubgraphIndex=body.index,
    )
    with Session(model.main.give(results[1]).model.bytes(), device) as session:
        assert session.run(X)[0].tolist() == [(X * n).tolist() for n in (1, 2, 4, 0)]
    assert report("inspect", write("a.tflite", model.bytes()))["outputs"][0]["shape"] == [4, 1, 3]


def notes(label_file):
    """A ModelMetadata whose only output has a file of labels."""
    builder = flatbuffers.Builder()

    def holding(slot, value, role=0):
        builder.StartObject(7)
        builder.PrependUOffsetTRelativeSlot(slot, value, 0)
        builder.PrependInt8Slot(2, role, 0)
        return builder.EndObject()

    def listed(entry):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(entry)
        return builder.EndVector()

    file = holding(0, builder.CreateString(label_file), role=2)
    builder.Finish(holding(3, listed(holding(3, listed(holding(6, listed(file)))))), b"M001")
    return bytes(builder.Output())


def colour_classifier():
    """Its scores are the pixel's colours, from 0 to 1."""
    steps = {"scale": 1 / 255, "zero": -128}
    pixel = fed(np.zeros((1, 2, 2, 3), np.int8), **steps)
    graph = single("MEAN:Reducer", pixel, [1, 2], out=Tensor(np.int8, **steps))
    entry = table("Metadata", name="TFLITE_METADATA", buffer=graph.model.buffer(notes("names.txt")))
    graph.model.root.metadata = [entry]
    file = io.BytesIO(graph.model.bytes())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("names.txt", "red\r\ngreen\r\nblue\r\n")
    Image.new("RGB", (2, 2), (51, 204, 0)).save("a.png")
    return write("a.tflite", file.getvalue())


def test_the_command_uses_the_labels_and_the_scales():
    model = colour_classifier()
    assert nnrt("run", model, "a.png", "--top", 1).stdout == "a.png: green (0.8000)\n"
    assert "0.2000      0  red" in nnrt("run", model, "a.png").stdout
    assert outputs(model, "a.png")[0].tolist() == [[-77, 76, -128]]
    assert outputs(model, "a.png", "--std", 0.5)[0].tolist() == [[-26, 127, -128]]


def test_the_other_commands_take_one():
    model = colour_classifier()
    nnrt("compile", model, "-o", "a.nnrt")
    assert outputs("a.nnrt", "a.png")[0].tolist() == [[-77, 76, -128]]
    assert report("bench", model, "--runs", 1)["runs"] == 1
    assert "1 passed" in nnrt("check", Path.cwd(), "--filter", "tflite").stdout
    assert outputs(model, "a.png", "--device", "npu-emulated")[0].tolist() == [[-77, 76, -128]]


def test_a_cache_follows_the_weights(tmp_path):
    for factor in (2.0, 5.0, 5.0):
        model = write("a.tflite", single("MUL:Mul", fed(X), [factor]).model.bytes())
        with Session(model, "cpu", cache=tmp_path) as session:
            assert session.run(X)[0].tolist() == (X * factor).tolist()


def test_all_missing_operators_are_listed():
    graph = Model().main
    y = fed(X)
    for name in ("SVDF", "FlexErf", "TANH", "SVDF"):
        y = graph.op(name, y)
    assert '"FlexErf" (1 node), "SVDF" (2 nodes). Those named Flex' in refused(graph.give(y))
    text = nnrt("inspect", write("a.tflite", graph.model.bytes())).stdout
    assert "2 SVDF  (missing)" in text
    assert "1 TANH\n" in text


@pytest.mark.parametrize(
    ("operand", "text"),
    [
        (Tensor(shape=(3,)), 'tensor 1 "t1" has no data'),
        (Tensor(shape=(3,), data=bytes(8)), "its 8 bytes do not suit FLOAT32 [3]"),
        (Tensor(shape=(1 << 30,) * 3, data=bytes(8)), "elements"),
        (Tensor(shape=(1 << 30, 8), fields={"isVariable": True}), "bytes"),
        (Tensor(data=bytes(4), fields={"type": schema.TensorType.STRING}), "the type STRING"),
        (Tensor(fields={"buffer": 99}), "there is no buffer 99"),
        (const(np.int8([1, 2, 3]), scale=[1, 2]), "2 scales and 2 zero points do not suit"),
        (const(np.int8([1, 2, 3]), scale=np.nan), "its scale cannot be"),
        (const([1.0, 2.0]), "TFLite MUL (node 0"),
    ],
)
def test_a_bad_operand_is_named(operand, text):
    assert text in refused(single("MUL:Mul", fed(X), operand))


def test_a_subgraph_that_calls_itself():
    holds = fed([True])
    graph = single("IF:If", holds, holds, out=np.bool_)
    assert "nest deeper than 32" in refused(graph)


def test_a_cut_file_is_refused():
    data = scaler().model.bytes()
    # The last bytes are padding.
    for size in range(8, len(data.rstrip(b"\0")), 7):
        with pytest.raises(Error, match="damaged or cut short"):
            Session(data[:size], "cpu")
    assert "cut short" in refusal("run", write("a.tflite", data[:100]))
