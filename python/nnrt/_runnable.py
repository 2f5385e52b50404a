"""What sessions and streams share: a run on arrays that go by name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnrt import _native
from nnrt._errors import Error, InvalidError
from nnrt._values import Array, dense, resolved


class Runnable(ABC):
    # The positions of what a run takes and gives, and the inputs' types.
    _inputs: dict[str, int]
    _outputs: dict[str, int]
    _dtypes: list[np.dtype[Any]]

    @abstractmethod
    def _ready(self) -> _native.Session | _native.Stream: ...

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: Any = None,
    ) -> list[Array]:
        """Gives the named outputs, or all of them for None. `run_options.terminate` stops it."""
        try:
            values = [input_feed[name] for name in self._inputs]
        except (KeyError, IndexError, TypeError):
            raise self._feed_error(input_feed) from None
        if len(values) != len(input_feed):
            return self._taking(input_feed).run(output_names, input_feed, run_options)
        positions = None if output_names is None else self._find_outputs(output_names)
        native = self._ready()
        check = None if run_options is None else partial(_check_goes_on, run_options)
        if check is not None:
            check()

        values = [value if type(value) is np.ndarray else resolved(value) for value in values]
        results = native.run(values, check)
        if results is None:
            arrays = [
                dense(value, dtype, f"input {name!r}")
                for value, name, dtype in zip(values, self._inputs, self._dtypes, strict=True)
            ]
            results = native.run(arrays, check)
            assert results is not None
        return [results[position] for position in positions] if positions else results

    def _taking(self, feed: Mapping[str, object]) -> "Runnable":
        """For a feed that has more than the inputs."""
        raise self._feed_error(feed)

    def _feed_error(self, feed: object) -> Exception:
        if not isinstance(feed, Mapping):
            return TypeError(
                f"expected a dict with the inputs {list(self._inputs)}, found {type(feed).__name__}"
            )
        faults = {
            "missing": [name for name in self._inputs if name not in feed],
            "unknown": [name for name in feed if name not in self._inputs],
        }
        listed = " and ".join(f"{kind} inputs {names}" for kind, names in faults.items() if names)
        return InvalidError(f"{listed}: the model takes {list(self._inputs)}")

    def _find_outputs(self, names: Iterable[str]) -> list[int]:
        if isinstance(names, str | Mapping):
            raise TypeError(f"expected a list of output names or None, found {names!r:.60}")
        try:
            return [self._outputs[name] for name in names]
        except KeyError as error:
            raise InvalidError(
                f"unknown output {error}: the model gives {list(self._outputs)}"
            ) from None


def _check_goes_on(run_options: Any) -> None:
    if getattr(run_options, "terminate", False):
        raise Error("the run was stopped, since run_options.terminate is set")
