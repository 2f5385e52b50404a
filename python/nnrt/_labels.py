"""What an ONNX file says about itself that a compiled model does not keep."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nnrt._wire import Message

Dim = int | str | None


@dataclass
class NodeArg:
    """An input or output. A dynamic dimension is its name in the ONNX file, or None."""

    name: str
    type: str
    shape: list[Dim]
    dtype: np.dtype[Any]


@dataclass
class ModelMetadata:
    producer_name: str = ""
    graph_name: str = ""
    domain: str = ""
    description: str = ""
    graph_description: str = ""
    version: int = 0
    custom_metadata_map: dict[str, str] = field(default_factory=dict)


def _declared_shapes(graph: Message, number: int) -> dict[str, list[Dim]]:
    def read(dim: Message) -> Dim:
        extent = dim.extent()
        return extent if extent is not None else dim.text(2) or None

    # ValueInfoProto.type.tensor_type.shape.dim
    return {
        value.text(1): [read(dim) for dim in value[2][1][2].each(1)] for value in graph.each(number)
    }


@dataclass(frozen=True)
class Labels:
    inputs: dict[str, list[Dim]]
    outputs: dict[str, list[Dim]]
    metadata: ModelMetadata

    @classmethod
    def read(cls, model: Message) -> Self:
        """A file of another kind has none."""
        graph = model[7]
        if graph.begin == graph.end:
            return cls({}, {}, ModelMetadata())
        metadata = ModelMetadata(
            producer_name=model.text(2),
            graph_name=graph.text(2),
            domain=model.text(4),
            description=model.text(6),
            graph_description=graph.text(10),
            version=model.integer(5) or 0,
            custom_metadata_map={entry.text(1): entry.text(2) for entry in model.each(14)},
        )
        return cls(_declared_shapes(graph, 11), _declared_shapes(graph, 12), metadata)


def node_arg(
    name: str, dtype: np.dtype[Any], dims: Sequence[int] | None, declared: Sequence[Dim]
) -> NodeArg:
    """The compiled model's extents, with the file's declaration where they are open."""
    shape = list(declared)
    if dims is not None:
        names = declared if len(declared) == len(dims) else [None] * len(dims)
        shape = [dim if dim >= 0 else label for dim, label in zip(dims, names, strict=True)]
    element = {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
    return NodeArg(name, f"tensor({element})", shape, dtype)
