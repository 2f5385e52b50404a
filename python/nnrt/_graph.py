"""Builds an OH_NN graph. Its operators come from the Builders' signatures."""

import difflib
import functools
import inspect
import keyword
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from nnrt import _native
from nnrt._errors import InvalidError
from nnrt._session import Options, Session, StrPath
from nnrt._values import DTYPES, Array, as_numbers, dense, encode, is_literal, type_code

_Entries = tuple[Sequence[float], Sequence[int]] | None
_SIGNATURES = {op.name: op for op in _native.signatures() if not op.subgraphs}
# Enumerators that a parameter takes by name too, in the order of their values.
_WORDS = {"activation": ("none", "relu", "relu6"), "pad_mode": ("same", "valid")}
_LEFT_OUT = -1


@dataclass(frozen=True)
class Quantization:
    """real = (q - zero_point) * scale, for a whole int8 or uint8 tensor or for each channel."""

    scale: ArrayLike
    zero_point: ArrayLike = 0


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value of a graph. None in `shape`, or in place of it, is known only at run time."""

    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None
    _graph: "Graph" = field(repr=False)
    _index: int = field(repr=False)


class Graph:
    """A graph with one method for each operator, which is checked as it is added.

    graph = nnrt.Graph()
    x = graph.input("x", np.float32, [None, 4])
    graph.output("y", graph.Softmax(x, axis=1))
    (y,) = graph.run({"x": [[1, 2, 3, 4]]})
    """

    def __init__(self) -> None:
        self._draft = _native.Draft()
        self._names: dict[str, set[str]] = {"input": set(), "output": set()}

    def input(
        self,
        name: str,
        dtype: DTypeLike,
        shape: Sequence[int | None],
        quantization: Quantization | None = None,
    ) -> Tensor:
        """Adds an input. A dimension of None or -1 is dynamic."""
        self._check_new("input", name)
        dims = [-1 if dim is None else dim for dim in shape]
        index = self._draft.add_input(
            encode(name),
            type_code(dtype),
            _integers(dims, f"the shape of input {name!r}"),
            _entries(quantization, dtype),
        )
        self._names["input"].add(name)
        return self._tensor(index)

    def constant(
        self,
        value: ArrayLike,
        dtype: DTypeLike | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """Adds a copy of `value`. Operators also take arrays and numbers as they are."""
        array = as_numbers(value, "constant")
        if dtype is None:
            dtype = np.float32 if _is_untyped(value) and array.dtype.kind == "f" else array.dtype
        return self._constant(value, dtype, "constant", quantization)

    def output(self, name: str, tensor: Tensor) -> None:
        """Makes `tensor` the graph's next output."""
        self._check_new("output", name)
        self._draft.add_output(self._index_of(tensor, f"output {name!r}"), encode(name))
        self._names["output"].add(name)

    def session(self, **options: Unpack[Options]) -> Session:
        """Compiles the graph as it is now."""
        return Session(self._draft.export(), **options)

    def run(self, feeds: Mapping[str, ArrayLike], **options: Unpack[Options]) -> list[Array]:
        """Compiles the graph, and runs it once."""
        return self.session(**options).run(None, feeds)

    def save(self, path: StrPath) -> None:
        """Writes a .nnrt file. An existing file is replaced in one step."""
        encoded = os.fsencode(path)
        if b"\0" in encoded:
            raise InvalidError(f"the path {path!r} has a null byte")
        self._draft.save(encoded)

    def __getattr__(self, name: str) -> "Operator":
        if name in _SIGNATURES:
            return Operator(self, _SIGNATURES[name])
        spellings = {known.lower(): known for known in _SIGNATURES}
        close = difflib.get_close_matches(name.lower(), spellings, 1)
        hint = f"; did you mean {spellings[close[0]]!r}?" if close else ""
        raise AttributeError(f"a Graph has no operator {name!r}{hint}")

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *_SIGNATURES]

    def _check_new(self, side: str, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"expected the {side}'s name first, found {name!r}")
        if name in self._names[side]:
            raise InvalidError(f"the graph already has an {side} {name!r}")

    def _constant(
        self, value: object, dtype: DTypeLike, label: str, quantization: Quantization | None = None
    ) -> Tensor:
        array = dense(value, DTYPES[type_code(dtype)], label)
        return self._tensor(self._draft.add_constant(array, _entries(quantization, array.dtype)))

    def _tensor(self, index: int) -> Tensor:
        _, code, dims = self._draft.describe(index)
        shape = None if dims is None else tuple(dim if dim >= 0 else None for dim in dims)
        return Tensor(DTYPES[code], shape, self, index)

    def _index_of(self, tensor: Tensor, label: str) -> int:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{label}: expected a Tensor, found {type(tensor).__name__}")
        if tensor._graph is not self:
            raise InvalidError(f"{label}: the tensor belongs to another graph")
        return tensor._index


class Operator:
    """A method of Graph that adds one operator, and gives its Tensor or a tuple of them."""

    def __init__(self, graph: Graph, op: _native.Signature) -> None:
        self._graph = graph
        self._op = op
        self.__name__ = op.name
        self.__doc__ = op.summary
        self.__signature__ = _call_signature(op)

    def __repr__(self) -> str:
        return f"{self._op.name}{self.__signature__}"

    def __call__(self, *operands: Any, **keywords: Any) -> Any:
        op, graph = self._op, self._graph
        try:
            given = self.__signature__.bind(*operands, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{self!r}: {error}") from None

        slots = [
            (position, value)
            for position, (spec, name) in enumerate(zip(op.inputs, _input_names(op), strict=True))
            for value in (given.get(name, ()) if spec.repeated else [given.get(name)])
        ]
        while slots and slots[-1][1] is None:
            slots.pop()
        inputs = [self._add_operand(position, value, slots) for position, value in slots]
        params = [
            self._param(position, spec, value)
            for position, spec in enumerate(op.params)
            if (value := given.get(_keyword(spec.name))) is not None
        ]
        dtype = given.get("dtype", next((value for _, value in slots if _is_dtype(value)), None))
        specs = op.outputs[-1:] * given["outputs"] if "outputs" in given else op.outputs
        # Where the outputs differ in kind, as TopK's do, the first holds the values.
        results = [
            self._result(
                spec,
                inputs,
                dtype,
                given.get("quantization") if spec.name == specs[0].name else None,
            )
            for spec in specs
        ]
        indices = graph._draft.add_node(
            op.type, inputs, params, results, encode(given.get("name") or "")
        )
        tensors = tuple(map(graph._tensor, indices))
        return tensors if len(tensors) > 1 or op.outputs[-1].repeated else tensors[0]

    def _add_operand(self, position: int, value: Any, slots: Sequence[tuple[int, Any]]) -> int:
        label = f"{self._op.name}: '{self._op.inputs[position].name}'"
        if value is None:
            return _LEFT_OUT
        if isinstance(value, Tensor):
            return self._graph._index_of(value, label)
        if _is_dtype(value):
            value = np.int32(type_code(value))
        array = as_numbers(value, label)
        dtype = self._literal_type(position, array, slots) if _is_untyped(value) else array.dtype
        return self._graph._constant(value, dtype, label)._index

    def _literal_type(
        self, position: int, array: Array, slots: Sequence[tuple[int, Any]]
    ) -> np.dtype[Any]:
        """That of an operand which must match it, or else the nearest that the input allows."""
        specs = self._op.inputs

        def leader(position: int) -> int:
            return position if specs[position].type_of < 0 else specs[position].type_of

        typed = [
            (other, DTYPES[type_code(value.dtype)])
            for other, value in slots
            if isinstance(value, Tensor | np.ndarray | np.generic)
        ]
        for other, dtype in typed:
            if leader(other) == leader(position):
                return dtype
        allowed = [DTYPES[code] for code in specs[position].types]
        floats = [dtype for _, dtype in typed if dtype.kind == "f"]
        # An input that takes no int64 holds no indices: its integers stand for floats.
        if array.dtype.kind == "f" or (floats and np.int64 not in allowed):
            nearest = [*floats, np.dtype(np.float32)]
        else:
            nearest = [array.dtype, np.dtype(np.int32), *floats, np.dtype(np.float32)]
        return next(dtype for dtype in nearest + allowed if dtype in allowed)

    def _param(
        self, position: int, spec: _native.ParamSpec, value: Any
    ) -> tuple[int, list[int], list[float]]:
        label = f"{self._op.name}: '{spec.name}'"
        if isinstance(value, str) and (words := _WORDS.get(spec.name)):
            if value not in words:
                raise InvalidError(f"{label}: expected one of {words}, found {value!r}")
            value = words.index(value)
        if spec.is_float:
            return position, [], as_numbers(value, label).astype(float).ravel().tolist()
        return position, _integers(value, label), []

    def _result(
        self,
        spec: _native.OutputSpec,
        inputs: Sequence[int],
        dtype: DTypeLike | None,
        quantization: Quantization | None,
    ) -> tuple[int, _Entries]:
        """An output's declared type, or 0 for the operator's own choice, and its entries."""
        if spec.type_of >= 0:
            source = inputs[spec.type_of] if spec.type_of < len(inputs) else _LEFT_OUT
            dtype = None if source == _LEFT_OUT else self._graph._tensor(source).dtype
        return 0 if dtype is None else type_code(dtype), _entries(quantization, dtype)


@functools.cache
def _call_signature(op: _native.Signature) -> inspect.Signature:
    """The inputs in order, and then by keyword the parameters and what describes the outputs."""
    parameter = inspect.Parameter
    operands = [
        parameter(name, parameter.VAR_POSITIONAL)
        if spec.repeated
        else parameter(
            name,
            parameter.POSITIONAL_OR_KEYWORD,
            default=None if all(s.optional for s in op.inputs[position:]) else parameter.empty,
        )
        for position, (spec, name) in enumerate(zip(op.inputs, _input_names(op), strict=True))
    ]
    count = [parameter("outputs", parameter.KEYWORD_ONLY)] if op.outputs[-1].repeated else []
    names = [_keyword(spec.name) for spec in op.params]
    names += ["dtype"] if any(spec.type_of < 0 for spec in op.outputs) else []
    keywords = [
        parameter(name, parameter.KEYWORD_ONLY, default=None)
        for name in [*names, "quantization", "name"]
    ]
    return inspect.Signature(operands + count + keywords)


def _input_names(op: _native.Signature) -> list[str]:
    """A parameter keeps a name that an input has too."""
    taken = {spec.name for spec in op.params}
    return [f"{spec.name}_" if spec.name in taken else spec.name for spec in op.inputs]


def _keyword(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _is_untyped(value: object) -> bool:
    return is_literal(value) and not isinstance(value, np.generic)


def _is_dtype(value: object) -> bool:
    return isinstance(value, np.dtype | type)


def _integers(value: object, label: str) -> list[int]:
    listed = as_numbers(value, label).ravel().tolist()
    integers: list[int] = dense(listed, np.dtype(np.int64), label).tolist()
    return integers


def _entries(quantization: Quantization | None, dtype: DTypeLike | None) -> _Entries:
    if quantization is None:
        return None
    if dtype is None or np.dtype(dtype) not in (np.int8, np.uint8):
        found = "no dtype" if dtype is None else np.dtype(dtype)
        raise InvalidError(f"quantization is for int8 and uint8 tensors, found {found}")
    scales = as_numbers(quantization.scale, "scale").astype(float).ravel().tolist()
    points = _integers(quantization.zero_point, "zero_point")
    points = dense(points, np.dtype(np.int32), "zero_point").tolist()
    return scales, points * len(scales) if len(points) == 1 else points
