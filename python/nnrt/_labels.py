"""What a model says about itself, in the classes that ONNX Runtime has for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nnrt import _native
from nnrt._values import decode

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

    @classmethod
    def of(cls, metadata: _native.Metadata) -> Self:
        return cls(
            producer_name=decode(metadata.producer),
            graph_name=decode(metadata.graph_name),
            domain=decode(metadata.domain),
            description=decode(metadata.description),
            graph_description=decode(metadata.graph_description),
            version=metadata.version,
            custom_metadata_map={decode(key): decode(text) for key, text in metadata.properties},
        )


def node_arg(
    name: str, dtype: np.dtype[Any], dims: Sequence[int] | None, axes: Sequence[_native.Axis]
) -> NodeArg:
    """The compiled model's extents, with the file's declaration where they are open."""
    declared: list[Dim] = [
        axis.extent if axis.extent >= 0 else decode(axis.name) or None for axis in axes
    ]
    shape = declared
    if dims is not None:
        names = declared if len(declared) == len(dims) else [None] * len(dims)
        shape = [dim if dim >= 0 else label for dim, label in zip(dims, names, strict=True)]
    return NodeArg(name, type_name(dtype), shape, dtype)


def type_name(dtype: np.dtype[Any]) -> str:
    element = {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
    return f"tensor({element})"
