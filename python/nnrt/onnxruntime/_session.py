"""ONNX Runtime's InferenceSession, over nnrt.Session."""

import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from nnrt._errors import Error
from nnrt._labels import ModelMetadata, NodeArg
from nnrt._session import CPU_PROVIDER, Session, StrPath
from nnrt._values import Array
from nnrt.onnxruntime import _errors
from nnrt.onnxruntime._options import RunOptions, SessionOptions
from nnrt.onnxruntime._profile import Profile
from nnrt.onnxruntime._values import IOBinding, OrtValue

Providers = Sequence[str | tuple[str, Mapping[Any, Any]]] | None
_configs: dict[str, str] = {}


def set_seed(seed: int) -> None:
    """Fixes the random numbers of the sessions that are made from now on."""
    _configs["seed"] = str(int(seed))


def _check(providers: Providers) -> None:
    names = [entry if isinstance(entry, str) else entry[0] for entry in providers or ()]
    if absent := [name for name in names if name != CPU_PROVIDER]:
        warnings.warn(
            f"the providers {absent} are not available; nnrt runs the model", stacklevel=3
        )


class InferenceSession:
    def __init__(
        self,
        path_or_bytes: StrPath | bytes,
        sess_options: SessionOptions | None = None,
        providers: Providers = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        **_: Any,
    ) -> None:
        options = sess_options or SessionOptions()
        if not isinstance(options, SessionOptions):
            raise TypeError(f"expected nnrt.onnxruntime.SessionOptions, found {options!r}")
        _check(providers)
        # Libraries read these names.
        self._model_path = (
            os.fspath(path_or_bytes) if isinstance(path_or_bytes, str | os.PathLike) else None
        )
        self._model_bytes = path_or_bytes if isinstance(path_or_bytes, bytes) else None
        self._sess_options = options
        self._providers = [CPU_PROVIDER]
        self._provider_options: dict[str, dict[str, str]] = {CPU_PROVIDER: {}}
        self._profile = Profile(options.profile_file_prefix) if options.enable_profiling else None
        with _errors.loading(), self._span("session_initialization"):
            self._sess = _open(path_or_bytes, options)
        self._inputs_meta = self._sess.get_inputs()
        self._outputs_meta = self._sess.get_outputs()
        self._model_meta = self._sess.get_modelmeta()
        if self._profile is not None:
            self._sess._native.start_profile()
        if options.optimized_model_filepath:
            _save_copy(path_or_bytes, Path(options.optimized_model_filepath))

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Array]:
        try:
            with self._span("model_run"):
                return self._sess.run(output_names, input_feed, run_options)
        except Error as error:
            raise _errors.in_its_terms(error) from None

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return [OrtValue(y) for y in self.run(output_names, input_dict_ort_values, run_options)]

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Array], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Calls back on another thread, with an error's text or an empty one."""
        feeds = dict(input_feed)

        def work() -> None:
            try:
                results, fault = self.run(output_names, feeds, run_options), ""
            except Exception as error:
                results, fault = [], str(error)
            callback(results, user_data, fault)

        threading.Thread(target=work).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if not iobinding._targets:
            raise _errors.InvalidArgument("at least one output must be bound")
        iobinding._deliver(self.run(list(iobinding._targets), iobinding._inputs, run_options))

    def end_profiling(self) -> str:
        """The name of the file that it writes; empty if there is no profile."""
        profile, self._profile = self._profile, None
        return "" if profile is None else profile.save(self._sess._native)

    def get_profiling_start_time_ns(self) -> int:
        return 0 if self._profile is None else self._profile.start_ns

    def get_inputs(self) -> list[NodeArg]:
        return self._inputs_meta

    def get_outputs(self) -> list[NodeArg]:
        return self._outputs_meta

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._sess.get_overridable_initializers()

    def get_modelmeta(self) -> ModelMetadata:
        return self._model_meta

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return self._providers

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return self._provider_options

    def set_providers(self, providers: Providers = None, provider_options: object = None) -> None:
        _check(providers)

    def disable_fallback(self) -> None: ...

    def enable_fallback(self) -> None: ...

    def _span(self, name: str) -> AbstractContextManager[None]:
        return nullcontext() if self._profile is None else self._profile.span(name)


def _open(model: StrPath | bytes, options: SessionOptions) -> Session:
    threads = max(options.intra_op_num_threads, 0) or None
    session = Session(model, threads=threads, configs=_configs)
    pins = {
        value.name: [
            options._extents.get(dim) if isinstance(dim, str) else dim for dim in value.shape
        ]
        for value in session.get_inputs()
        if options._extents.keys() & value.shape
    }
    return Session(model, threads=threads, configs=_configs, input_shapes=pins) if pins else session


def _save_copy(model: StrPath | bytes, target: Path) -> None:
    """nnrt's optimised graph is no ONNX model, and the original gives the same answers."""
    if target.suffix == ".ort":
        raise _errors.NotImplemented("nnrt does not write .ort files")
    if isinstance(model, bytes):
        target.write_bytes(model)
    elif not (target.exists() and target.samefile(model)):
        target.write_bytes(Path(model).read_bytes())
