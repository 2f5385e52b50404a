"""Writes TFLite files, and has LiteRT as their oracle."""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ohnn import Session

REFERENCE, XNNPACK = OpResolverType.BUILTIN_REF, OpResolverType.AUTO
PLAIN = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6, TANH = 1, 2, 3, 4


@dataclass
class Tensor:
    """With `data` it is a constant, and with `fed` an input that gets those values."""

    dtype: type = np.float32
    shape: tuple = ()
    data: np.ndarray | bytes | None = None
    fed: np.ndarray | None = None
    scale: object = None
    zero: object = 0
    axis: int = 0
    open_axes: tuple = ()
    # Fields of the file's table.
    fields: dict | None = None


def narrowed(values):
    """Python's numbers become TFLite's usual types."""
    if isinstance(values, np.ndarray | np.generic):
        return np.asarray(values)
    values = np.asarray(values)
    return values.astype({"i": np.int32, "f": np.float32, "b": np.bool_}[values.dtype.kind])


def const(values, **keywords):
    values = narrowed(values)
    return Tensor(values.dtype, values.shape, data=values, **keywords)


def fed(values, **keywords):
    values = narrowed(values)
    return Tensor(values.dtype, values.shape, fed=values, **keywords)


def table(kind, **fields):
    made = getattr(schema, kind + "T")()
    for name, value in fields.items():
        assert hasattr(made, name), f"{kind} has no {name}"
        setattr(made, name, value)
    return made


class Model:
    def __init__(self):
        self.root = table("Model", version=3, operatorCodes=[], subgraphs=[])
        self.root.buffers = [table("Buffer")]
        self.main = Graph(self)

    def buffer(self, data):
        self.root.buffers.append(table("Buffer", data=np.frombuffer(bytes(data), np.uint8)))
        return len(self.root.buffers) - 1

    def bytes(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.root.Pack(builder), b"TFL3")
        return bytes(builder.Output())


class Graph:
    def __init__(self, model):
        self.model, self.feeds, self.known = model, [], []
        self.index = len(model.root.subgraphs)
        self.table = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        model.root.subgraphs.append(self.table)

    def add(self, tensor):
        if tensor is None:
            return -1
        if not isinstance(tensor, Tensor):
            tensor = const(tensor)
        for index, other in enumerate(self.known):
            if other is tensor:
                return index
        index = len(self.known)
        self.known.append(tensor)
        kind = getattr(schema.TensorType, np.dtype(tensor.dtype).name.upper())
        fields = {"name": f"t{index}", "type": kind, "shape": list(tensor.shape)}
        made = table("Tensor", **fields | (tensor.fields or {}))
        if tensor.open_axes:
            made.shapeSignature = [
                -1 if axis in tensor.open_axes else n for axis, n in enumerate(tensor.shape)
            ]
        if tensor.scale is not None:
            scale, zero = np.broadcast_arrays(np.ravel(tensor.scale), tensor.zero)
            made.quantization = table(
                "QuantizationParameters",
                scale=scale.tolist(),
                zeroPoint=zero.tolist(),
                quantizedDimension=tensor.axis,
            )
        if tensor.data is not None:
            data = tensor.data
            made.buffer = self.model.buffer(data if isinstance(data, bytes) else data.tobytes())
        if tensor.fed is not None:
            self.table.inputs.append(index)
            self.feeds.append(tensor.fed)
        self.table.tensors.append(made)
        return index

    def op(self, name, *inputs, out=np.float32, custom=None, version=1, **options):
        """`name` may be "OPERATOR:Table", for the table `TableOptions`."""
        name, _, kind = name.partition(":")
        outputs = [
            each if isinstance(each, Tensor) else Tensor(each)
            for each in (out if isinstance(out, list) else [out])
        ]
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        codes = self.model.root.operatorCodes
        codes.append(
            table(
                "OperatorCode",
                builtinCode=code,
                deprecatedBuiltinCode=min(code, 127),
                customCode=name if code == schema.BuiltinOperator.CUSTOM else None,
                version=version,
            )
        )
        node = table(
            "Operator",
            opcodeIndex=len(codes) - 1,
            inputs=[self.add(each) for each in inputs],
            outputs=[self.add(each) for each in outputs],
            customOptions=custom and list(custom),
        )
        if kind:
            node.builtinOptionsType = getattr(schema.BuiltinOptions, kind + "Options")
            node.builtinOptions = table(kind + "Options", **options)
        self.table.operators.append(node)
        return outputs if isinstance(out, list) else outputs[0]

    def give(self, *outputs):
        self.table.outputs = [self.add(each) for each in outputs]
        return self


def single(name, *inputs, **keywords):
    """The graph of a model with one operator."""
    graph = Model().main
    outputs = graph.op(name, *inputs, **keywords)
    return graph.give(*(outputs if isinstance(outputs, list) else [outputs]))


def litert(data, feeds, kernels=PLAIN):
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=kernels)
    inputs = interpreter.get_input_details()
    for info, values in zip(inputs, feeds, strict=True):
        if tuple(info["shape"]) != values.shape:
            interpreter.resize_tensor_input(info["index"], values.shape)
    interpreter.allocate_tensors()
    for info, values in zip(inputs, feeds, strict=True):
        interpreter.set_tensor(info["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(info["index"]) for info in interpreter.get_output_details()]


def check(graph, device, feeds=None, steps=0, kernels=PLAIN):
    """Integers may be `steps` from LiteRT's."""
    data, feeds = graph.model.bytes(), feeds or graph.feeds
    with Session(data, device) as session:
        results = session.run(*feeds)
    for result, expected in zip(results, litert(data, feeds, kernels), strict=True):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        limits = (1e-5, 1e-5) if expected.dtype.kind == "f" else (0, steps)
        np.testing.assert_allclose(result.astype(float), expected.astype(float), *limits)
