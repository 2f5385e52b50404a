"""Writes cases.npz: small models that MindSpore Lite's converter made, with their sources' answers.

Usage, in the tests' environment: make.py PYTHON, which is a Python 3.7 with mindspore-lite 2.0.0.

The sources are the cases of test_tflite_operators.py, with LiteRT's answers, and those below, with
ONNX Runtime's. A case is left out if the converter refuses it or is known to change its meaning.
"""

import ast
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "test/system"))

import onnx_text  # noqa: E402
import test_tflite_operators as tflite  # noqa: E402
from tflite_models import litert  # noqa: E402

# By the shape of x. `NAME[2,3]` is a random constant, and `$[2,3]$` a given one.
RESIZE = 'y = Resize<mode="{}", coordinate_transformation_mode="{}", nearest_mode="{}">'
ONNX_CASES = {
    (1, 4, 5, 6): [
        "y = ConvTranspose<kernel_shape=[3,2], strides=[2,1], dilations=[1,1], pads=[1,0,0,1],"
        " output_padding=[1,0]>(x, w[4,3,3,2], b[3])",
        *(
            f"y = {name}<kernel_shape=[3,2], strides=[2,1], dilations=[1,{dilation}],"
            f" pads=[1,0,2,1], group={groups}>(x, w[4,{4 // groups},3,2])"
            for name, dilation in (("Conv", 2), ("ConvTranspose", 1))
            for groups in (2, 4)
        ),
        "y = MaxPool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1>(x)",
        "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)",
        "y = GlobalAveragePool(x)",
        "y = BatchNormalization<epsilon=0.01>(x, s[4], b[4], m[4], $[0.5,1.,2.,3.]$)",
        "y = InstanceNormalization<epsilon=0.01>(x, s[4], b[4])",
        "y = PRelu(x, s[4,1,1])",
        "y = LRN<size=3, alpha=0.2, beta=0.6, bias=1.5>(x)",
        "y = Flatten<axis=1>(x)",
        'y = DepthToSpace<blocksize=2, mode="CRD">(x)',
        RESIZE.format("linear", "half_pixel", "floor") + "(x, , , $[1,4,9,8]$)",
        RESIZE.format("linear", "asymmetric", "floor") + "(x, , $[1.,1.,2.,3.]$)",
        RESIZE.format("cubic", "align_corners", "floor").replace(">", ", cubic_coeff_a=-0.75>")
        + "(x, , , $[1,4,9,8]$)",
        RESIZE.format("nearest", "asymmetric", "floor") + "(x, , , $[1,4,9,8]$)",
        RESIZE.format("nearest", "half_pixel", "ceil") + "(x, , , $[1,4,9,8]$)",
    ],
    (3, 4, 5): [
        "y = LayerNormalization<axis=-1>(x, s[5], b[5])",
        "p = MatMul(x, w[5,7]) y = Add(p, b[7])",
        "p = Mul(x, s[5]) y = Add(p, b[5])",
        'r, h, c = LSTM<hidden_size=2, direction="bidirectional">'
        "(x, w[2,8,5], u[2,8,2], b[2,16], , h0[2,4,2], c0[2,4,2]) y = Tanh(r)",
        "a, y = Split<axis=1>(x, $[1,3]$)",
        "y = Slice(x, $[3]$, $[0]$, $[2]$, $[-2]$)",
        "s = Shape(x) z = ConstantOfShape<value=float[1] {1.5}>(s) y = Add(x, z)",
        "y = Expand(x, $[2,1,1,1]$)",
        "y = Unsqueeze(x, $[0,3]$)",
        "y, i = TopK<axis=1>(x, $[2]$)",
        "y = CumSum(x, $1$)",
        "c = Less(x, w[5]) y = Where(c, x, v[5])",
        "y = Clip(x, $-0.5$, $0.7$)",
        "y = GatherElements<axis=2>(x, $[[[4,0]]]$)",
        "y = ScatterElements<axis=2>(x, $[[[4,0]]]$, u[1,1,2])",
        "y = ScatterND(x, $[[2,1]]$, u[1,5])",
        "n = NonZero(x) y = Cast<to=1>(n)",
        "y = Mod<fmod=1>(x, w[5])",
        "y = Elu<alpha=0.7>(x)",
        *(f"y = {name}(x)" for name in ("Erf", "Softplus", "Reciprocal", "LogSoftmax<axis=1>")),
        *(f"y = Trilu<upper={upper}>(x, $1$)" for upper in (0, 1)),
        *(f"y = Reduce{name}<axes=[1]>(x)" for name in ("L2", "SumSquare")),
    ],
}
# The converter drops these options of TFLite's, and L2_NORMALIZATION's least norm.
DROPPED = ("batchDims", "keepNumDims", "beta")


def tflite_cases(folder):
    families = tflite.elementwise, tflite.layers, tflite.shapes, tflite.searches
    for index, case in enumerate(tflite.cases(*families)):
        graph = case.values[0]
        options = graph.table.operators[0].builtinOptions
        drops = not case.id.startswith("LOCAL") and any(getattr(options, n, 0) for n in DROPPED)
        if drops or case.id == "L2_NORMALIZATION":
            continue
        outputs = litert(graph.model.bytes(), graph.feeds)
        for tensor, values in zip(graph.table.outputs, outputs, strict=True):
            graph.table.tensors[tensor].shape = list(values.shape)
        path = folder / f"{case.id}-{index}.tflite"
        path.write_bytes(graph.model.bytes())
        yield path, graph.feeds, outputs


def onnx_model(shape, nodes):
    constants = []

    def name_of(match):
        if match[1] is None:
            values = tflite.reals(*map(int, match[2].split(",")))
        else:
            values = np.asarray(ast.literal_eval(match[1]))
            values = np.float32(values) if values.dtype.kind == "f" else values
        constants.append(onnx.numpy_helper.from_array(values, f"k{len(constants)}"))
        return constants[-1].name

    nodes = re.sub(r"\$(.*?)\$|\b\w\d?\[([\d,]+)\]", name_of, nodes)
    model = onnx_text.parse(f"(float{list(shape)} x) => (float[] y) {{ {nodes} }}", 17)
    model.graph.initializer.extend(constants)
    return model


def onnx_cases(folder):
    for shape, texts in ONNX_CASES.items():
        for index, nodes in enumerate(texts):
            model, x = onnx_model(shape, nodes), tflite.reals(*shape)
            oracle = onnx_text.open_in_onnxruntime(model.SerializeToString())
            path = folder / f"{model.graph.node[0].op_type}-{len(shape)}-{index}.onnx"
            onnx.save(model, path)
            # The converter makes images NHWC.
            yield path, [x.transpose(0, 2, 3, 1) if x.ndim == 4 else x], oracle.run(None, {"x": x})


def main():
    arrays = {}
    with tempfile.TemporaryDirectory() as folder:
        cases = [*tflite_cases(Path(folder)), *onnx_cases(Path(folder))]
        subprocess.run([sys.argv[1], ROOT / "bench/mindspore_models.py", folder], check=True)
        for source, inputs, outputs in cases:
            if not (path := source.with_suffix(".ms")).exists():
                print("refused:", source.name)
                continue
            arrays[f"{path.stem}/model"] = np.frombuffer(path.read_bytes(), np.uint8)
            for kind, values in (("in", inputs), ("out", outputs)):
                arrays |= {f"{path.stem}/{kind}{i}": value for i, value in enumerate(values)}
    np.savez_compressed(Path(__file__).with_name("cases.npz"), **arrays)


if __name__ == "__main__":
    main()
