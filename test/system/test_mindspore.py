"""MindSpore Lite's files: those that its converter made, and the packings, written here."""

import json
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import refusal, report
from ohnn import ROOT, Error, Session

CASES = dict(np.load(ROOT / "test/data/mindspore/cases.npz"))
SHARED = ROOT.parent / "shared/models"
INT8, INT16, INT32, FLOAT16, FLOAT32 = 32, 33, 34, 42, 43
pytestmark = pytest.mark.usefixtures("in_empty_folder")


def arrays(source, prefix):
    return [values for name, values in source.items() if name.startswith(prefix)]


def run(model, device, *inputs):
    with Session(model, device) as session:
        return session.run(*inputs)


@pytest.mark.parametrize("name", [key[:-6] for key in CASES if key.endswith("/model")])
def test_a_converted_model_gives_its_sources_answer(name, device):
    results = run(CASES[f"{name}/model"].tobytes(), device, *arrays(CASES, f"{name}/in"))
    for result, expected in zip(results, arrays(CASES, f"{name}/out"), strict=True):
        assert np.atleast_1d(result).shape == np.atleast_1d(expected).shape
        np.testing.assert_allclose(result.astype(float), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("answers", sorted(SHARED.glob("*.npz")), ids=lambda path: path.stem)
def test_a_real_file_gives_lites_answer(answers, device):
    stored = dict(np.load(answers))
    results = run(str(answers.with_suffix(".ms")), device, *arrays(stored, "in"))
    for result, expected in zip(results, arrays(stored, "out"), strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4, strict=True)


def compiled(text):
    Path("model.json").write_text(text)
    schema = ROOT / "interfaces/flat/mindspore.fbs"
    subprocess.run(["flatc", "--no-warnings", "-b", schema, "model.json"], check=True)
    return Path("model.bin").read_bytes()


def model(kind, shape, *constants, quant_type="QUANT_WEIGHT", options=None, **fields):
    """One node, of an input and the constants."""
    tensors = [{"data_type": FLOAT32, "dims": shape, "name": "x"}, *constants, {"name": "y"}]
    node = {
        "primitive": {"value_type": kind, "value": options or {}},
        "input_index": list(range(len(tensors) - 1)),
        "output_index": [len(tensors) - 1],
        "quant_type": quant_type,
    }
    graph = {"input_index": [0], "output_index": node["output_index"], "nodes": [node]}
    return compiled(json.dumps(graph | {"all_tensors": tensors} | fields))


def constant(data, dims, data_type=INT8, **fields):
    return {"data": list(bytes(data)), "dims": dims, "data_type": data_type} | fields


def decoded(weights, device="cpu"):
    zeros = np.zeros(weights["dims"], np.float32)
    return run(model("AddFusion", weights["dims"], weights), device, zeros)[0]


def fields(values, width):
    return "".join(format(value, f"0{width}b") for value in values) if width else ""


def as_bytes(bits, order="big"):
    return np.packbits(np.array(list(bits), np.uint8), bitorder=order).tobytes()


def packed(data, bits, packing, dims=(2, 9), zeros=(1,)):
    entries = [{"scale": 0.5, "zero_point": zero, "num_bits": bits} for zero in zeros]
    kind = INT8 if bits <= 8 else INT16
    return constant(data, dims, kind, quant_params=entries, weight_quant_compress_type=packing)


def choices(codes, bits):
    distinct, picks = np.unique(codes, return_inverse=True)
    listed = fields([len(distinct) % (1 << bits), *(distinct + (1 << bits - 1))], bits)
    return listed + fields(picks, (len(distinct) - 1).bit_length())


def rising(codes, bits):
    data = "".join(fields([code + (1 << bits - 1)], bits)[::-1] for code in codes)
    return packed(as_bytes(data, "little"), bits, "BITPACKING")


def indexed(codes, bits):
    return packed(as_bytes(choices(codes, bits)), bits, "INDEXING")


def sparse(codes, bits):
    (places,) = np.nonzero(codes != 1)
    head = fields([5], 8) + fields([len(places)], 32)
    gaps = fields(np.diff(places, prepend=-1) - 1, 5)
    return packed(as_bytes(head + choices(codes[places], bits) + gaps), bits, "SPARSE")


def entropy(codes, bits, as_floats=False):
    """The coder takes the elements first to last, which is why they come out last first."""
    log, (distinct, symbols, counts) = 6, np.unique(codes, False, True, True)
    size = 1 << log
    counts[0] += size - counts.sum()
    table = np.empty(size, int)
    table[np.arange(size) * (size // 2 + size // 8 + 3) % size] = np.repeat(
        range(len(counts)), counts
    )
    stream, state = "", size
    for symbol in symbols:
        width = 0
        while state >> width >= 2 * counts[symbol]:
            width += 1
        stream += fields([state % (1 << width)], width)
        state = size + np.flatnonzero(table == symbol)[(state >> width) - counts[symbol]]
    stream += fields([state - size], log)
    words = [int(stream[i : i + 64].ljust(64, "0"), 2) for i in range(0, len(stream), 64)]
    values = np.float32((distinct - 1) / 2) if as_floats else np.int32(distinct)
    padding = bytes(4 * (len(counts) % 2))
    data = struct.pack("<HHI", len(counts), log, len(words))
    data += np.uint32(counts).tobytes() + padding + values.tobytes() + padding
    data += struct.pack(f"<{len(words)}QB", *words, (len(stream) - 1) % 64 + 1)
    return packed(data, bits, "FSE", zeros=()) if as_floats else packed(data, bits, "FSE_INT")


def entropy_of_floats(codes, bits):
    return entropy(codes, bits, as_floats=True)


PACKINGS = [rising, indexed, sparse, entropy, entropy_of_floats]


@pytest.mark.parametrize("bits", [2, 5, 12])
@pytest.mark.parametrize("pack", PACKINGS)
def test_packed_weights(pack, bits, rng):
    codes = rng.integers(-(1 << bits - 1), 1 << bits - 1, 18)
    codes[3:9] = 1
    assert decoded(pack(codes, bits)).ravel().tolist() == ((codes - 1) / 2).tolist()


@pytest.mark.parametrize("pack", PACKINGS)
def test_packed_weights_that_are_cut_short(pack, rng):
    weights = pack(rng.integers(-16, 16, 18), 5)
    with pytest.raises(Error, match="tensor 1: its compressed weights are damaged"):
        decoded(weights | {"data": weights["data"][:-2]})


def test_sparse_weights_rest_at_their_channels_zero_point():
    data = as_bytes(fields([4], 8) + fields([1], 32) + choices(np.array([7]), 4) + fields([4], 4))
    assert decoded(packed(data, 4, "SPARSE", (2, 3), (1, -3))).tolist() == [[0, 0, 0], [0, 5, 0]]


def test_clusters_and_float16():
    clustered = constant(np.int8([-128, -126, -127]), [3], quant_clusters=[0.5, 2, -4])
    assert decoded(clustered).tolist() == [0.5, -4, 2]
    with pytest.raises(Error, match="there is no cluster 128"):
        decoded(clustered | {"data": [0, 0, 0]})
    assert decoded(constant(np.float16([1.5, -2]), [2], FLOAT16)).tolist() == [1.5, -2]


@pytest.mark.parametrize("offsets", [(0, 0, 0), (0.25, 0, -1)])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_matrix_has_entries_for_the_outputs_columns(transposed, offsets, device, rng):
    codes = rng.integers(-99, 99, (3, 3)).astype(np.int8)
    entries = [
        {"scale": scale, "zero_point": zero, "var_corr": factor, "mean_corr": offset}
        for scale, zero, factor, offset in zip(
            (0.5, 2, 1), (3, 0, -1), (2, 11, 1), offsets, strict=True
        )
    ]
    weights = constant((codes.T if transposed else codes).tobytes(), [3, 3], quant_params=entries)
    data = model("MatMulFusion", [3, 3], weights, options={"transpose_b": transposed})
    expected = (codes - np.array([3, 0, -1])) * [1, 2, 1] + np.array(offsets)
    assert run(data, device, np.eye(3, dtype=np.float32))[0].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("version", "axis"), [("MindSpore Lite 1.7.0", 0), ("MindSpore Lite 1.10.1", 1), ("", 1)]
)
def test_the_version_tells_a_transposed_convolutions_axis(version, axis):
    weights = constant(
        np.int8([1, 2, 3, 4]), [2, 1, 1, 2], quant_params=[{"scale": 1}, {"scale": 10}]
    )
    data = model("Conv2dTransposeFusion", [1, 1, 2, 2], weights, version=version)
    (result,) = run(data, "cpu", np.eye(2, dtype=np.float32)[None, None])
    assert result[0, 0].tolist() == [[[1, 2], [30, 40]], [[1, 20], [3, 40]]][axis]


def test_a_placeholder_entry_is_ignored():
    shape = constant(np.int32([3, 2]), [2], INT32, quant_params=[{"scale": 0.5}])
    assert run(model("Reshape", [6], shape), "cpu", np.ones(6, np.float32))[0].shape == (3, 2)


def test_external_weights_stay_in_the_folder_and_count_for_the_cache(tmp_path):
    def beside(location):
        place = {"location": location, "offset": 4, "length": 8}
        weights = {"dims": [2], "data_type": FLOAT32, "external_data": [place]}
        (tmp_path / "a.ms").write_bytes(model("AddFusion", [2], weights))
        return "a.ms"

    for values in ([9, 1, 2], [9, 3, 4]):
        np.float32(values).tofile("a.msw")
        with Session(beside("a.msw"), "cpu", cache=tmp_path) as session:
            assert session.run(np.zeros(2, np.float32))[0].tolist() == values[1:]
    assert "relative path" in refusal("run", beside("../a.msw"))


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"kind": "SGD"}, "a training graph (it has SGD)"),
        ({"kind": "ActivationGrad"}, "a training graph (it has ActivationGrad)"),
        ({"kind": "Mfcc"}, 'unsupported MindSpore Lite operators: "Mfcc" (1 node)'),
        ({"obfuscate": True}, "obfuscated"),
        ({"output_index": [7]}, "there is no tensor 7"),
        ({"shape": [-2]}, "dimension"),
    ],
)
def test_refusals(change, text, tmp_path):
    (tmp_path / "a.ms").write_bytes(model(**{"kind": "Abs", "shape": [2]} | change))
    assert text in refusal("run", "a.ms")


@pytest.mark.parametrize(
    ("name", "start", "text"),
    [
        ("a.bin", b"\x18\0\0\0MSL1", "in the old schema"),
        ("a.ms", b"\x18\0\0\0\0\0\x12\0", "encrypted or in the old schema"),
        ("a.bin", b"\xd8\x5e\x3a\x7f", "an encrypted MindSpore model"),
        ("a.mindir", b"\x0a\x050.1.1", "(.mindir)"),
    ],
)
def test_other_files_are_named(name, start, text, tmp_path):
    (tmp_path / name).write_bytes(start + bytes(40))
    assert text in refusal("run", name)


def test_the_docs_list_what_loads(tmp_path):
    kinds = (ROOT / "interfaces/flat/mindspore.fbs").read_text().partition("union Kind {")[2]
    kinds = re.findall(r"(\w+)(?:: \w+)?[,\n]", kinds.partition("}")[0])
    trains = re.compile("Grad|Backprop|^Adam|^Assign|SGD|ApplyMomentum")
    nodes = [
        {"primitive": {"value_type": kind, "value": {}}}
        for kind in kinds
        if not trains.search(kind)
    ]
    (tmp_path / "a.ms").write_bytes(model("Abs", [2], nodes=nodes))
    outline = report("inspect", "a.ms")
    page = (ROOT / "docs/mindspore.md").read_text()
    listed = re.findall(r"\w+", page.partition("<!-- Operators -->")[2].split("\n\n")[0])
    assert listed == [name for name in outline["operators"] if name not in outline["missing"]]
