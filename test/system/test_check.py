"""nnrt check, on case files whose expected values are worked out here."""

import json
import os
import pty
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from command import NNRT, nnrt, refusal, save_model
from onnx import TensorProto, helper, numpy_helper

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def tensor(values, dtype="float32"):
    array = np.array(values, dtype=object)
    return {"data": array.ravel().tolist(), "dims": list(array.shape), "type": dtype}


def web(operator, inputs, outputs, /, **fields):
    case = {"name": "case", "inputs": inputs, "outputs": outputs}
    return {"name": operator, "operator": operator, "cases": [case]} | fields


def negation(x=(1, -2), expected=(-1, 2), dtype="float32", **fields):
    return web("Neg", [tensor(x, dtype)], [tensor(expected, dtype)], **fields)


def save(*entries, path="cases.jsonc"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(entries, indent=1))
    return path


def results(*arguments, passed=0, failed=0, unsupported=0):
    """Checks the counts and the exit code, and gives the cases."""
    code = 0 if passed and not failed else 1
    found = json.loads(nnrt("check", *arguments, "--json", code=code).stdout)
    counts = found["passed"], found["failed"], found["unsupported"]
    assert counts == (passed, failed, unsupported), found["cases"]
    return found["cases"]


def message(*arguments, outcome="failed"):
    (case,) = results(*arguments, **{outcome: 1})
    return case["message"]


def test_web_fields(device):
    image = tensor([[[[1, 2], [3, 4]]]])
    omitted = {"data": None, "type": "float32"}
    old_clip = {
        "attributes": [{"name": "max", "type": "float", "data": 2}],
        "opsets": [{"domain": "", "version": 10}],
    }
    pool = [
        {"name": "kernel_shape", "type": "ints", "data": [1, 2]},
        {"name": "auto_pad", "type": "string", "data": "VALID"},
        {"name": "ceil_mode", "type": "int", "data": 0},
    ]
    path = save(
        web("Clip", [tensor([1, 5]), omitted, tensor(2)], [tensor([1, 2])]),
        web("Clip", [tensor([1, 5])], [tensor([1, 2])], **old_clip),
        web("MaxPool", [image], [tensor([[[[2], [4]]]])], attributes=pool),
        web("Not", [tensor([True, 0], "bool")], [tensor([False, True], "bool")]),
        negation([np.nan, np.inf], ["NaN", "-Infinity"]),
        negation([2**63 - 1], [1 - 2**63], "int64"),
        negation([0.1], [-0.1], "float16"),
        negation([], []),
        *(negation(inputShapeDefinitions=d) for d in ("none", "rankOnly", "static", [["n"]])),
    )
    assert nnrt("check", path, "-d", device).stdout == "12 passed, 0 failed, 0 unsupported\n"


def test_a_failure_shows_the_first_difference_and_the_largest(device):
    path = save(negation([[1, 2], [3, 4]], [[-1, -2.5], [-3, 4]]), negation())
    result = nnrt("check", path, "--device", device, code=1)
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "failed: cases.jsonc: Neg / case",
        '  output 0 "output_0": at [0, 1] expected -2.5, found -2; 2 of 4 differ; '
        "largest error 8 at [1, 1]",
        "1 passed, 1 failed, 0 unsupported",
    ]


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        (negation([1], [-1.002]), "1 of 1 differ"),
        (negation([1e6], [-1.00002e6]), "1 of 1 differ"),
        (negation([1], ["NaN"]), "expected nan, found -1"),
        (negation(["NaN"], [1]), "largest error inf"),
        (negation([1], ["-inf"]), "expected -inf, found -1"),
        (negation([2**60], [1 - 2**60], "int64"), "largest error 1 at"),
        (negation([1, 2], [[-1, -2]]), "expected FLOAT32 [1, 2], found FLOAT32 [2]"),
        (web("Neg", [tensor([1])], [tensor([-1], "int32")]), "expected INT32 [1], found FLOAT32"),
        (negation(inputShapeDefinitions=[[3]]), "expected FLOAT32 [3], found FLOAT32 [2]"),
        (web("Neg", [tensor([1])], []), "expects no output"),
        (negation([200], [56], "int8"), "inputs[0].data: element 0: 200 does not fit INT8"),
        (negation([1.5], [-1], "int32"), "1.5 does not fit INT32"),
        (negation([None], [0]), "expected a number, found nothing"),
        (negation(dtype="flaot32"), 'expected a data type, found "flaot32"'),
        (web("Neg", [tensor([1]) | {"dims": [2**35]}], []), "found a list of 1"),
        (web("Neg", [tensor([1]) | {"dims": [2**40, 2**40]}], []), "inputs[0].dims"),
        (web("Neg", [tensor([1]) | {"dims": [-1]}], []), "a dimension is negative"),
        (web("Neg", [{"dims": [], "type": "float32"}], []), "data: expected a list of 1"),
        ({"operator": "Neg", "cases": 3}, "[0].cases: expected a list, found 3"),
    ],
)
def test_false_or_faulty_cases_fail(test, reason):
    assert reason in message(save(test))


def test_tolerances():
    results(save(negation([1, 1e6], [-1.0009, -1.000009e6])), passed=1)
    path = save(negation([100], [-101]))
    results(path, "--atol", 1.5, passed=1)
    results(path, "--rtol", 0.02, passed=1)
    results(path, "--atol", 0.9, "--rtol", 0.009, failed=1)
    results(save(negation([100], [-101], "int32")), "--atol", 5, failed=1)
    assert "0 or more" in refusal("check", path, "--atol", "nan", code=2)


def test_unsupported_cases_are_counted_apart():
    custom = negation(opset={"domain": "com.example", "version": 1})
    path = save(negation(operator="Frobnicate"), custom, negation(dtype="bfloat16"))
    text = nnrt("check", path, code=1).stdout
    assert text.endswith("\n0 passed, 0 failed, 3 unsupported\n")
    assert all(reason in text for reason in ("Frobnicate", "com.example", "bfloat16"))


EDITED = """// A "comment", with a quote.
[ /* ] */ {"name": "a // b /* c,] \\\\", "operator": "Neg", "cases": [{"name": "größe",
  "inputs": [{"data": [1, 2, /* 3 */], "dims": [2,], "type": "float32",}],
  "outputs": [{"data": [-1, -2], "dims": [2], "type": "float32"}], // last
},],},] // end"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(encoding, newline):
    Path("cases.txt").write_text(EDITED, encoding=encoding, newline=newline)
    (case,) = results("cases.txt", passed=1)
    assert case["name"] == "a // b /* c,] \\ / größe"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (EDITED[:160], "not valid JSON: parse error at line 3"),
        ("", "not valid JSON"),
        ("[,]", "not valid JSON"),
        ("[1,,]", "not valid JSON"),
        (EDITED + "\n[]", "not valid JSON"),
        (EDITED + "\n\0[", "NUL byte"),
        ("[] /* open", "never closed"),
        ("[" * 100_000, "nests deeper than 64"),
        ("[]", "holds no ONNX Runtime Web or ATK case"),
        ("<html>", "an HTML page"),
    ],
    ids=range(10),
)
def test_broken_files_fail(text, reason):
    Path("cases.jsonc").write_text(text, encoding="utf-8")
    assert reason in message("cases.jsonc")


def test_folders_and_filters():
    save(negation(name="First"), negation(name="second"), path="all/a.jsonc")
    save(negation(name="third"), path="all/deep/er/B.JSON")
    save(negation([1], [1]), path="all/.hidden/c.jsonc")
    Path("all/settings.json").write_text('{"name": "x"}')
    Path("all/notes.txt").write_text("[")
    Path("all/deep/loop").symlink_to("..")
    names = [case["name"] for case in results("all", "all/a.jsonc", passed=3)]
    assert names == ["First / case", "second / case", "third / case"]
    results("all", "-f", "FIRST", "--filter", "deep/", passed=2)
    assert nnrt("check", "all", "-v").stdout.count("passed: all/") == 3
    assert "matches none of the 3" in refusal("check", "all", "-f", "fourth")
    assert 'cannot open "missing"' in refusal("check", "all", "missing")
    Path("empty").mkdir()
    assert "found no case" in refusal("check", "empty")


def test_junit_keeps_names_as_text():
    name = '"/><x>&amp;]]>\x1b[2J\n\uffff'
    path = save(negation(name=name), negation([1], [1], name=name), negation(operator=name))
    nnrt("check", path, "--junit", "out.xml", code=1)
    (suite,) = ElementTree.parse("out.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert [[child.tag for child in case] for case in suite] == [[], ["failure"], ["skipped"]]
    assert suite[0].get("name") == r'"/><x>&amp;]]>\x1b[2J\x0a\xef\xbf\xbf / case'
    assert "expected 1, found -1" in suite[1][0].get("message")
    assert "would replace an input" in refusal("check", path, "--junit", path)
    assert "cannot write" in refusal("check", path, "--junit", "missing/out.xml")


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    arguments = [NNRT, "check", save(negation(), negation())]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(arguments, stdout=terminal, stderr=terminal, env=environment, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb") as reader:
        shown = reader.readline()
    assert b"] 1/2" in shown
    assert shown.endswith(b"\x1b[K2 passed, 0 failed, 0 unsupported\r\n")


def declare(name, shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def save_data_set(number, **arrays):
    folder = Path(f"test_data_set_{number}")
    folder.mkdir(exist_ok=True)
    for file, (name, values) in arrays.items():
        onnx.save_tensor(numpy_helper.from_array(np.float32(values), name), folder / f"{file}.pb")


def test_onnx_test_folders(device):
    node = helper.make_node("Sub", ["a", "b"], ["c"])
    save_model([node], [declare("a", [1]), declare("b", [1])], [declare("c", [1])])
    save_data_set(0, input_0=("", [5]), input_1=("", [3]), output_0=("", [2]))
    save_data_set(1, input_0=("b", [3]), input_1=("a", [5]), output_0=("c", [2]))
    results(".", "-d", device, passed=2)

    save_data_set(1, output_0=("c", [2.01]))
    assert "found 2;" in results(".", "-d", device, passed=1, failed=1)[1]["message"]
    Path("data.json").write_text('{"rtol": 0.01}')
    results(".", passed=2)

    Path("test_data_set_0/output_0.pb").unlink()
    cut = Path("test_data_set_1/input_1.pb")
    cut.write_bytes(cut.read_bytes()[:-1])
    first, second = results(".", failed=2)
    assert first["message"] == "the model has 1 output(s), and the folder has 0"
    assert second["message"].startswith("input_1.pb: it is not an ONNX tensor")


def test_a_model_names_the_first_node_that_strays(rng):
    """Only the product rounds, and the devices sum its terms differently."""
    weights = rng.standard_normal((512, 64), np.float32)
    nodes = [
        helper.make_node("Constant", [], ["w"], value=numpy_helper.from_array(weights)),
        helper.make_node("Abs", ["x"], ["a"]),
        helper.make_node("MatMul", ["a", "w"], ["b"], name="product"),
        helper.make_node("Relu", ["b"], ["c"]),
        helper.make_node("Neg", ["c"], ["y"]),
    ]
    model = save_model(nodes, [declare("x", ["n", 512])], [declare("y", ["n", 64])])
    assert message(model, "--shape", "x:8x512", outcome="passed").startswith("FLOAT32 [8, 64]")
    text = message(model, "-d", "cpu", "--atol", 0, "--rtol", 0)
    assert 'output 0 "y"' in text
    assert '(node 2 "product"): ' in text.partition("the first node to stray is")[2]
    assert "with itself" in nnrt("check", model, "-d", "reference").stderr

    nnrt("compile", model, "-o", "model.nnrt")
    Path(model).write_bytes(Path(model).read_bytes()[:1000])
    assert "cut short" in results(".", passed=1, failed=1)[1]["message"]


def drawn(shape, dtype="fp32", bounds=(-5, 5), name="x"):
    return {"name": name, "type": "tensor", "dtype": dtype, "shape": shape, "range_values": bounds}


def attr(value, name="value"):
    return {"name": name, "type": "attr", "range_values": value}


def atk(function, *inputs, **fields):
    return {"name": f"torch.{function}", "inputs": inputs} | fields


X = drawn([2, 3, 4])
INTS = drawn([2, 3, 4], "int8")
FLAGS = drawn([2, 3, 4], "bool")
SAME = "FLOAT32 [2, 3, 4]"
UNARY = """abs neg relu sign acos acosh asin asinh atan atanh cos cosh erf exp log reciprocal
    sigmoid sin sinh sqrt tan tanh ceil floor round rsqrt square nn.functional.silu
    nn.functional.gelu nn.functional.hardswish zeros_like"""

# With the type and shape that PyTorch gives.
CALLS = [
    *((atk(name, X), SAME) for name in UNARY.split()),
    *((atk(name, X, drawn([4])), SAME) for name in ("add", "sub", "mul", "div", "pow", "max")),
    *((atk(name, X, INTS), "BOOL [2, 3, 4]") for name in ("eq", "ne", "gt", "ge", "lt", "le")),
    *((atk(f"logical_{name}", X, FLAGS), "BOOL [2, 3, 4]") for name in ("and", "or", "xor")),
    *((atk(name, X), "BOOL [2, 3, 4]") for name in ("isnan", "isinf", "logical_not")),
    *((atk(name, X), "FLOAT32 []") for name in ("sum", "mean", "prod", "amax", "min")),
    (atk("ones_like", drawn([], "bool", ["-inf", "inf"])), "BOOL []"),
    (atk("ones_like", drawn([0, 2], "fp16"), attr("torch.int64", "dtype")), "INT64 [0, 2]"),
    (atk("full_like", INTS, attr(-7), attr(False, "requires_grad")), "INT8 [2, 3, 4]"),
    (atk("sqrt", INTS), SAME),
    (atk("floor", INTS), "INT8 [2, 3, 4]"),
    (atk("add", INTS, attr(2), attr(3, "alpha")), "INT8 [2, 3, 4]"),
    (atk("add", INTS, attr(2.5)), SAME),
    (atk("add", FLAGS, FLAGS), "BOOL [2, 3, 4]"),
    (atk("mul", INTS, drawn([4], "uint8")), "INT16 [2, 3, 4]"),
    (atk("mul", drawn([4], "fp16"), drawn([], "fp64")), "FLOAT16 [4]"),
    (atk("div", INTS, INTS), SAME),
    (atk("clamp", X, attr(None), attr(1)), SAME),
    (atk("clamp", INTS, attr(0.5, "max")), SAME),
    (atk("clamp", drawn([4]), X), SAME),
    (atk("matmul", X, drawn([4, 5])), "FLOAT32 [2, 3, 5]"),
    (atk("dot", drawn([500]), drawn([500])), "FLOAT32 []"),
    (atk("softmax", X, attr(1)), SAME),
    (atk("log_softmax", drawn([]), attr(-1)), "FLOAT32 []"),
    (atk("sum", INTS, [attr(0, "dim"), attr(-1, "dim")], attr(True)), "INT64 [1, 3, 1]"),
    (atk("amin", X, attr([0, 1])), "FLOAT32 [4]"),
    (atk("any", X, attr(1)), "BOOL [2, 4]"),
    (atk("all", FLAGS), "BOOL []"),
    (atk("argmax", X), "INT64 []"),
    (atk("argmin", X, attr(2), attr(True)), "INT64 [2, 3, 1]"),
]


def test_atk_functions(device):
    path = save(*(call for call, _ in CALLS), path="calls.json")
    cases = results(path, "-d", device, passed=len(CALLS))
    assert [case["message"].partition(";")[0] for case in cases] == [kind for _, kind in CALLS]


def test_atk_seeds_choose_the_inputs():
    product = atk("matmul", drawn([8, 512]), drawn([512, 8]))
    path = save(product | {"default_seed": 7}, product, path="calls.json")
    strict = path, "-d", "cpu", "--atol", 0, "--rtol", 0
    fixed, free = (case["message"] for case in results(*strict, failed=2))
    assert fixed != free
    assert [case["message"] for case in results(*strict, "--seed", 7, failed=2)] == [fixed] * 2


@pytest.mark.parametrize(
    ("call", "outcome", "reason"),
    [
        (atk("fft.fft", X), "unsupported", '"torch.fft.fft"'),
        (atk("abs", drawn([1], "bf16")), "unsupported", "bf16"),
        (atk("div", X, X, attr("floor", "rounding_mode")), "unsupported", "rounding_mode"),
        (atk("abs", drawn([2**18, 2**17])), "failed", "limit of 2 GiB"),
        (atk("add", drawn([2**17, 1]), drawn([2**17])), "failed", "limit of 2 GiB"),
        (atk("abs", drawn([1] * 100)), "failed", "inputs[0].shape"),
        (atk("abs", drawn([1], bounds=[2, 1])), "failed", "out of order"),
        (atk("abs"), "failed", "'input' must be a tensor"),
        (atk("add", X), "failed", "'other' is missing"),
        (atk("full_like", INTS, attr(300)), "failed", "300 does not fit INT8"),
        (atk("sum", X, attr(3)), "failed", "found 3"),
    ],
)
def test_atk_refusals(call, outcome, reason):
    assert reason in message(save(call, path="calls.json"), outcome=outcome)
