"""Runs that follow one another, such as the steps of a decoder."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nnrt import _native
from nnrt._errors import InvalidError
from nnrt._runnable import Runnable
from nnrt._values import DTYPES, Array, dense, resolved


class Stream(Runnable):
    """What `Session.stream` gives. Its runs neither take nor give the states.

    It serves one thread at a time. A call that fails leaves the states as they were.
    """

    def __init__(
        self,
        session: _native.Session,
        inputs: Mapping[str, int],
        outputs: Mapping[str, int],
        states: Mapping[str, str],
        first: Mapping[str, ArrayLike],
    ) -> None:
        _require_among(states, inputs, "inputs")
        _require_among(dict.fromkeys(states.values()), outputs, "outputs")
        _require_among(first, states, "states")
        self._native = _native.Stream(session)
        self._described = session.inputs()
        self._states = {name: inputs[name] for name in states}
        self._first = {
            name: self._array(name, first[name]).copy() if name in first else self._zeros(name)
            for name in states
        }
        for name, output in states.items():
            self._native.keep(inputs[name], outputs[output], self._first[name])
        self._origin = session, inputs, outputs, dict(states)
        fed = [name for name in inputs if name not in states]
        given = [name for name in outputs if name not in states.values()]
        self._inputs = {name: position for position, name in enumerate(fed)}
        self._outputs = {name: position for position, name in enumerate(given)}
        self._dtypes = [DTYPES[self._described[inputs[name]][1]] for name in fed]

    def reset(self) -> None:
        """Sets every state to its first value."""
        self._native.reset()

    def cut(self, length: int, axis: int) -> None:
        """Keeps only the first `length` positions of every state along `axis`."""
        for name, position in self._states.items():
            shape, dims = self._native.shape(position), self._described[position][2]
            if not (0 <= axis < len(shape) and 0 <= length <= shape[axis]) or (
                dims is not None and dims[axis] >= 0
            ):
                raise InvalidError(
                    f"state {name!r}: cannot cut {shape} to {length} along axis {axis}"
                )
        for position in self._states.values():
            self._native.cut(position, axis, length)

    def save(self) -> dict[str, Array]:
        """Copies of the states, by input name."""
        return {name: self._native.get(position) for name, position in self._states.items()}

    def load(self, values: Mapping[str, ArrayLike]) -> None:
        """Sets the states to what `save` gave."""
        self._native = self._with(values)._native

    def copy(self) -> Self:
        """A stream that goes on from here by itself."""
        return self._with(self.save())

    def _with(self, values: Mapping[str, ArrayLike]) -> Self:
        if set(values) != set(self._states):
            raise InvalidError(f"expected the states {list(self._states)}, found {list(values)}")
        other = type(self)(*self._origin, self._first)
        for name, position in self._states.items():
            other._native.set(position, self._array(name, values[name]))
        return other

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def _ready(self) -> _native.Stream:
        return self._native

    def _array(self, name: str, value: ArrayLike) -> Array:
        _, code, _ = self._described[self._states[name]]
        return dense(resolved(value), DTYPES[code], f"state {name!r}")

    def _zeros(self, name: str) -> Array:
        _, code, dims = self._described[self._states[name]]
        if dims is None:
            raise InvalidError(f"state {name!r} has no known rank, and so needs a first value")
        shape = [dim if dim >= 0 else int(axis == 0) for axis, dim in enumerate(dims)]
        return np.zeros(shape, DTYPES[code])


def _require_among(names: Mapping[str, object], known: Mapping[str, object], kind: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InvalidError(f"{unknown} are not among the {kind}, {list(known)}")
