"""nnrt runs ONNX, TFLite and MindSpore Lite models and OH_NN graphs on NumPy arrays.

session = nnrt.Session("model.onnx")
outputs = session.run(None, {"image": image})
"""

from nnrt import _native
from nnrt._devices import Device, NodePlacement, devices
from nnrt._errors import Error, InvalidError, UnsupportedError
from nnrt._graph import Graph, Operator, Quantization, Tensor
from nnrt._labels import ModelMetadata, NodeArg
from nnrt._language import LanguageModel, Sequence
from nnrt._reply import Piece, Reply, ReplyFacts
from nnrt._session import Session
from nnrt._stream import Stream

__version__ = _native.version()

__all__ = [
    "Device",
    "Error",
    "Graph",
    "InvalidError",
    "LanguageModel",
    "ModelMetadata",
    "NodeArg",
    "NodePlacement",
    "Operator",
    "Piece",
    "Quantization",
    "Reply",
    "ReplyFacts",
    "Sequence",
    "Session",
    "Stream",
    "Tensor",
    "UnsupportedError",
    "devices",
]
