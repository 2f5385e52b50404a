"""ONNX files as files: external data, damage, and what the importer refuses."""

import itertools

import numpy as np
import onnx
import pytest
from ohnn import CachedSession, Error, Session
from onnx_text import check_against_onnxruntime, load, parse

WEIGHTS = np.array([1, 2, 3], np.float32)
ZEROS = np.zeros(3, np.float32)


def external_model(**entries):
    model = parse("(float[3] x) => (float[3] y) { y = Add(x, w) }")
    weights = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[3])
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        weights.external_data.add(key=key, value=str(value))
    return model.SerializeToString()


def write_model(folder, **entries):
    path = folder / "model.onnx"
    path.write_bytes(external_model(**entries))
    return path


def read_weights(source, device=None):
    with Session(source, device) as session:
        return session.run(ZEROS)[0].tolist()


@pytest.mark.parametrize("offset", [0, 5, 2**32 + 64], ids=["start", "unaligned", "past_4_gib"])
def test_external_data_is_read_at_its_offset(tmp_path, device, offset):
    with (tmp_path / "data").open("wb") as file:
        file.seek(offset)  # Leaves a hole, which takes no room.
        file.write(WEIGHTS.tobytes())
    path = write_model(tmp_path, location="data", offset=offset, length=WEIGHTS.nbytes)
    assert read_weights(path, device) == [1, 2, 3]


def test_external_data_is_found_through_the_links_of_a_model_cache(tmp_path, monkeypatch):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    (blobs / "a").write_bytes(external_model(location="model.onnx_data"))
    (blobs / "b").write_bytes(WEIGHTS.tobytes())
    (snapshot / "model.onnx").symlink_to("../blobs/a")
    (snapshot / "model.onnx_data").symlink_to("../blobs/b")
    assert read_weights(snapshot / "model.onnx") == [1, 2, 3]
    monkeypatch.chdir(snapshot)
    assert read_weights("model.onnx") == [1, 2, 3]


@pytest.mark.parametrize("location", ["{}/data", "../data", "inner/../../data", "data\0x"])
def test_external_data_outside_the_folder_is_refused(tmp_path, location):
    folder = tmp_path / "model"
    (folder / "inner").mkdir(parents=True)
    for parent in (tmp_path, folder):
        (parent / "data").write_bytes(WEIGHTS.tobytes())
    with pytest.raises(Error, match="must have a relative path"):
        Session(write_model(folder, location=location.format(tmp_path)))


@pytest.mark.parametrize(("link", "target"), [("data", "../secret/data"), ("inner", "../secret")])
def test_no_link_leads_external_data_out_of_the_folder(tmp_path, link, target):
    folder, secret = tmp_path / "model", tmp_path / "secret"
    folder.mkdir()
    secret.mkdir()
    (secret / "data").write_bytes(WEIGHTS.tobytes())
    (folder / link).symlink_to(target)
    with pytest.raises(Error, match="model's folder"):
        Session(write_model(folder, location={"data": "data", "inner": "inner/data"}[link]))


def test_external_data_may_be_overwritten_after_the_load(tmp_path, device):
    (tmp_path / "data").write_bytes(WEIGHTS.tobytes() * 100_000)
    with Session(write_model(tmp_path, location="data", length=12), device) as session:
        for content in (bytes(1_200_000), b""):
            (tmp_path / "data").write_bytes(content)
            assert session.run(ZEROS)[0].tolist() == [1, 2, 3]


def test_an_external_length_of_0_says_nothing(tmp_path):
    (tmp_path / "data").write_bytes(WEIGHTS.tobytes())
    assert read_weights(write_model(tmp_path, location="data", length=0)) == [1, 2, 3]


def test_the_last_initializer_of_a_name_counts():
    text = """(float[3] x) => (float[3] y) <float[3] w = {7, 7, 7}, float[3] w = {1, 2, 3}> {
        y = Add(x, w)
    }"""
    check_against_onnxruntime(text, "cpu", [ZEROS])


def test_nodes_come_in_any_order(device):
    nodes = [
        "a = Neg(x)",
        "b = Exp(a)",
        """y = If(c) <then_branch = t () => (float[3] u) { u = Abs(s) s = Sub(a, b) },
                      else_branch = e () => (float[3] v) { v = Identity(b) }>""",
    ]
    for order in itertools.permutations(nodes):
        with load(
            f"(bool c, float[3] x) => (float[3] y) {{ {' '.join(order)} }}", device
        ) as session:
            np.testing.assert_allclose(
                session.run(True, WEIGHTS)[0], WEIGHTS + np.exp(-WEIGHTS), 1e-6
            )


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({}, "has no location"),
        ({"location": "absent"}, "absent.*No such file"),
        ({"location": "data", "offset": 4}, "has only 12"),
        ({"location": "data", "offset": 2**64 - 4}, "has only 12"),
        ({"location": "data", "offset": -4}, 'offset .* cannot be "-4"'),
        ({"location": "data", "length": 8}, "has 8 bytes, and it needs 12"),
    ],
)
def test_faulty_external_data_is_named(tmp_path, entries, message):
    (tmp_path / "data").write_bytes(WEIGHTS.tobytes())
    with pytest.raises(Error, match=f'initializer "w".*{message}'):
        Session(write_model(tmp_path, **entries))


def test_a_model_in_memory_has_no_external_data():
    with pytest.raises(Error, match="must be loaded from its path"):
        Session(external_model(location="data"))


def test_a_cache_is_stale_once_external_data_changes(tmp_path):
    path, cache = write_model(tmp_path, location="data"), tmp_path / "cache"
    cache.mkdir()
    for weights in (WEIGHTS, WEIGHTS, -WEIGHTS):
        (tmp_path / "data").write_bytes(weights.tobytes())
        with CachedSession(path, cache) as session:
            np.testing.assert_array_equal(session.run(ZEROS)[0], weights)
        assert any(cache.iterdir())


def test_an_initializer_that_is_also_an_input_is_not_fed():
    text = "(float[3] w, float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> { y = Add(x, w) }"
    assert read_weights(parse(text).SerializeToString()) == [1, 2, 3]


def test_all_unsupported_operators_are_listed_at_once():
    text = """(bool c, float x) => (float y) {
        a = Alpha(x)
        b = local.F(a)
        y = If(c) <then_branch = t () => (float u) { u = Alpha(b) },
                   else_branch = e () => (float v) { v = local.Beta(b) }>
    }
    function F (x) => (y) { y = Gamma(x) }
    function Uncalled (x) => (y) { y = Delta(x) }"""
    listed = r'"Alpha" \(2 nodes\), "Gamma" \(1 node\), "local.Beta" \(1 node\)$'
    with pytest.raises(Error, match=f"unsupported ONNX operators: {listed}"):
        load(text)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg(z)", 'input "z" is not given'),
        ("y = Neg(z) z = Neg(y)", "cycle"),
        ("z = Neg(x)", 'nothing gives the output "y"'),
        ("y = Neg(x) y = Abs(x)", '"y" is defined twice'),
        ("y = Add(x)", "input 1 is missing"),
        ("y = Neg<mood=1>(x)", 'attribute "mood" is not supported'),
        ("y = Elu<alpha=1>(x)", "'alpha' must be a float"),
        ('y = Gelu<approximate="fast">(x)', 'cannot be "fast"'),
        ("y = IsNaN(x)", "declared FLOAT32, but the graph gives BOOL"),
        ("y = Cast<to=17>(x)", "float8e4m3fn is not supported"),
    ],
)
def test_a_faulty_graph_is_explained(nodes, message):
    with pytest.raises(Error, match=message):
        load(f"(float[2] x) => (float[2] y) {{ {nodes} }}")


def test_a_newer_opset_is_refused():
    with pytest.raises(Error, match="opset 30 is not supported"):
        load("(float x) => (float y) { y = Neg(x) }", opset=30)


def test_damaged_files_load_or_are_refused(rng):
    text = """(float[2, 3] x, bool c) => (float[] y) <int64[4] p = {1, 0, 0, 2}, int64 k = {1}> {
        a = Pad<mode="edge">(x, p)
        y = If(c) <then_branch = t () => (float[] u) { u = local.F(a, k) },
                   else_branch = e () => (float[] v) { v = CumSum(a, k) }>
    }
    function F (x, k) => (y) { y = Trilu<upper=0>(x, k) }"""
    good = parse(text).SerializeToString()
    Session(good).close()
    refused = 0
    for position in range(len(good)):
        damaged = bytearray(good)
        damaged[position] ^= 1 << rng.integers(8)
        for data in (bytes(damaged), good[:position]):
            try:
                Session(data, threads=1).close()
            except Error as error:
                assert error.text
                refused += 1
    assert refused > len(good)


@pytest.fixture(scope="module")
def large_model():
    """Its weights are past the size from which they are read apart, between smaller ones."""
    model = parse("(int64[2] i) => (float[] y) { s = Sum(a, b, c, d) y = Gather(s, i) }")
    for name, size in zip("abcd", (1, 600_000, 1, 600_000), strict=True):
        values = np.arange(1, size + 1, dtype=np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
        model.graph.initializer[-1].doc_string = "a field that follows the data"
    return model.SerializeToString()


def test_large_weights_are_read_whole(large_model, tmp_path):
    (tmp_path / "model.onnx").write_bytes(large_model)
    for source in (large_model, tmp_path / "model.onnx"):
        with Session(source) as session:
            assert list(session.run(np.int64([0, -1]))[0]) == [4, 1_200_002]


def test_large_weights_that_are_cut_short_are_refused(large_model):
    for size in (100, 2_300_000, 2_500_000, len(large_model) - 100):
        with pytest.raises(Error, match="cut short"):
            Session(large_model[:size])
    model = onnx.load_from_string(large_model)
    model.graph.initializer[1].raw_data = bytes(2_399_996)
    with pytest.raises(Error, match="it has 2399996 bytes"):
        Session(model.SerializeToString())
