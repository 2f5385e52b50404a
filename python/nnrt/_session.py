"""A compiled model, with the interface of ONNX Runtime's InferenceSession."""

import os
import threading
import warnings
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypedDict

from numpy.typing import ArrayLike

from nnrt import _native
from nnrt._devices import Device, NodePlacement
from nnrt._errors import Error, UnsupportedError
from nnrt._labels import ModelMetadata, NodeArg, node_arg
from nnrt._runnable import Runnable
from nnrt._session_options import overridden_shapes
from nnrt._stream import Stream
from nnrt._values import DTYPES, decode, encode

StrPath = str | os.PathLike[str]
CPU_PROVIDER = "CPUExecutionProvider"
_BUILT_IN_DEVICES = ("cpu", "reference")

_native.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: _native.set_main_thread(threading.get_ident()))


class Options(TypedDict, total=False):
    """The keywords of Session, for the functions that pass them on."""

    device: str | Device | None
    threads: int | None
    fallback: str | None
    cache_dir: StrPath | None
    input_shapes: Mapping[str, Sequence[int | None]] | None
    float16: bool
    configs: Mapping[str, str | bytes] | None


class Session(Runnable):
    """An ONNX, TFLite, .ms or .nnrt model, compiled for one device. Many threads may run it.

    device: A short name, listed or not. The default is the first of `devices()`.
    threads: How many threads a run on `cpu` may use. The default is one per core.
    fallback: "cpu" runs there what the device cannot; with "none" that is an error.
    cache_dir: A folder that keeps compiled models for later sessions.
    input_shapes: Fixes dynamic dimensions, by input name. None leaves one dynamic.
    float16: Lets the device compute in float16.
    configs: Extension configs for a driver.

    `sess_options`, `providers` and `provider_options` are accepted as ONNX Runtime has them.
    Of `sess_options`, `intra_op_num_threads` and free dimensions are honoured, what would replace
    a weight raises, and the rest cannot change an answer.
    """

    _source: bytes | None

    def __init__(
        self,
        path_or_bytes: StrPath | bytes | bytearray | memoryview,
        sess_options: Any = None,
        providers: Sequence[str | tuple[str, Mapping[Any, Any]]] | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        *,
        device: str | Device | None = None,
        threads: int | None = None,
        fallback: str | None = None,
        cache_dir: StrPath | None = None,
        input_shapes: Mapping[str, Sequence[int | None]] | None = None,
        float16: bool = False,
        configs: Mapping[str, str | bytes] | None = None,
    ) -> None:
        if sess_options is not None and not hasattr(sess_options, "intra_op_num_threads"):
            raise TypeError(
                f"expected ONNX Runtime's SessionOptions, found {sess_options!r}; "
                "nnrt's options go by keyword, as in device='cpu'"
            )
        if sess_options is not None and threads is None:
            threads = sess_options.intra_op_num_threads or None
        asked = [entry if isinstance(entry, str) else entry[0] for entry in providers or ()]
        if asked and CPU_PROVIDER not in asked and device is None:
            warnings.warn(f"nnrt ignores providers={providers}; use device=", stacklevel=2)

        self._device = device.name if isinstance(device, Device) else device
        self._float16 = bool(float16)
        self._cache_dir = None if cache_dir is None else Path(cache_dir).absolute()
        self._file: tuple[Path, os.stat_result] | None = None
        model: Path | bytes
        if isinstance(path_or_bytes, bytes | bytearray | memoryview):
            model = bytes(path_or_bytes)
        elif isinstance(path_or_bytes, str | os.PathLike):
            model = Path(os.fsdecode(path_or_bytes))
            self._file = model.absolute(), model.stat()
        else:
            raise TypeError(
                f"expected a path or the bytes of a model, found {type(path_or_bytes).__name__}"
            )
        if sess_options is not None:
            fixed = overridden_shapes(sess_options, model)
            input_shapes = {**fixed, **(input_shapes or {})}
        self._configs = _extension_configs(threads, fallback, input_shapes, configs)
        self._compile(model)
        # Feeding an initializer takes another compilation, of the model as it was given.
        if isinstance(model, bytes) and self.get_overridable_initializers():
            self._source = model

    def _compile(self, model: Path | bytes) -> None:
        is_path = isinstance(model, Path)
        configs = dict(self._configs)
        cache_dir = _made(self._cache_dir)
        if cache_dir is not None:
            # The name only keeps models from replacing each other: a cache checks its contents.
            origin = os.fsencode(model.absolute()) if isinstance(model, Path) else model
            options = repr((self._device, self._float16, sorted(configs.items()))).encode()
            configs.setdefault("ModelName", b"%08x-" % zlib.crc32(options, zlib.crc32(origin)))
        self._native = _native.Session(
            os.fsencode(model),
            is_path,
            self._device,
            self._float16,
            os.fsencode(cache_dir or ""),
            list(configs.items()),
        )
        self._inputs = _by_name("input", self._native.inputs())
        self._dtypes = [DTYPES[code] for _, code, _ in self._native.inputs()]
        self._outputs = _by_name("output", self._native.outputs())
        self._source = None
        self._feeding: dict[frozenset[str], Session] = {}
        on_driver = self.device not in _BUILT_IN_DEVICES
        # A driver's host, and the memory shared with it, serve only this process.
        self._owner = os.getpid() if on_driver else None
        # These may be in the driver's own format, which the native session cannot give back.
        self._bytes = model if on_driver and isinstance(model, bytes) else None

    def _whole_model(self) -> bytes:
        """With any external data."""
        try:
            return self._bytes or self._native.export()
        except UnsupportedError:
            if self._file is None:
                raise
        # It is in the driver's own format.
        model = self._file[0].read_bytes()
        _require_unchanged(*self._file)
        return model

    def _taking(self, feed: Mapping[str, object]) -> Runnable:
        names = frozenset(feed.keys() - self._inputs.keys())
        if names not in self._feeding:
            if not names <= {value.name for value in self.get_overridable_initializers()}:
                raise self._feed_error(feed)
            other = Session.__new__(Session)
            vars(other).update(vars(self))
            other._configs = self._configs | {"fed_initializers": encode("|".join(sorted(names)))}
            other._compile(self._file[0] if self._file else self._source or self._whole_model())
            if self._file:
                _require_unchanged(*self._file)
            self._feeding[names] = other
        return self._feeding[names]

    @property
    def device(self) -> str:
        """The short name of the device."""
        return self._native.device

    def placement(self) -> list[NodePlacement]:
        """What runs where, part by part. Nodes that became constants are left out."""
        return [
            NodePlacement(index, decode(name), operator, part, device, reason)
            for index, name, operator, part, device, reason in self._native.placement()
        ]

    def get_inputs(self) -> list[NodeArg]:
        return _node_args(self._inputs, self._native.inputs(), self._native.metadata().inputs)

    def get_outputs(self) -> list[NodeArg]:
        return _node_args(self._outputs, self._native.outputs(), self._native.metadata().outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """Inputs that the model gives a value. The first run that feeds some compiles it again."""
        return [
            node_arg(decode(name), DTYPES[code], None, axes)
            for name, code, axes in self._native.metadata().initializers
        ]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata.of(self._native.metadata())

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER if self.device == "cpu" else self.device]

    def stream(
        self, states: Mapping[str, str], first: Mapping[str, ArrayLike] | None = None
    ) -> Stream:
        """Runs in which each input that `states` names is fed by its output of the run before.

        first: Their first values. The default is zeros, of extent 1 on a dynamic first axis and of
            extent 0 on any other dynamic axis.
        """
        self._ready()
        return Stream(self._native, self._inputs, self._outputs, states, first or {})

    def _ready(self) -> _native.Session:
        if self._owner is not None and self._owner != os.getpid():
            self._compile(self._whole_model())
        return self._native

    def __getstate__(self) -> dict[str, Any]:
        """The options and the whole model, so that the worker needs no file."""
        kept = ("_device", "_float16", "_cache_dir", "_configs")
        return {name: getattr(self, name) for name in kept} | {
            "_device": self.device,
            "_file": None,
            "model": self._whole_model(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compile(vars(self).pop("model"))

    def __deepcopy__(self, memo: object) -> Self:
        """Nothing in a session changes, so a copy need not compile again."""
        return self

    def __copy__(self) -> Self:
        return self


_Descriptions = Sequence[tuple[bytes, int, Sequence[int] | None]]


def _by_name(side: str, tensors: _Descriptions) -> dict[str, int]:
    """A graph from the C API may leave names empty, or use one twice."""
    positions: dict[str, int] = {}
    for position, (raw, _, _) in enumerate(tensors):
        name = decode(raw) or f"{side}_{position}"
        while name in positions:
            name += f"_{position}"
        positions[name] = position
    return positions


def _node_args(
    names: Iterable[str], tensors: _Descriptions, declared: Sequence[Sequence[_native.Axis]]
) -> list[NodeArg]:
    return [
        node_arg(name, DTYPES[code], dims, axes)
        for name, (_, code, dims), axes in zip(
            names, tensors, declared or [[]] * len(tensors), strict=True
        )
    ]


def _extension_configs(
    threads: int | None,
    fallback: str | None,
    input_shapes: Mapping[str, Sequence[int | None]] | None,
    others: Mapping[str, str | bytes] | None,
) -> dict[str, bytes]:
    pins = ",".join(
        f"{name}:" + "x".join("?" if dim is None else str(dim) for dim in shape)
        for name, shape in (input_shapes or {}).items()
    )
    own = {"threads": threads, "fallback": fallback, "input_shapes": pins or None}
    configs = {**(others or {}), **{name: own[name] for name in own if own[name] is not None}}
    return {
        name: value if isinstance(value, bytes) else encode(str(value))
        for name, value in configs.items()
    }


def _made(cache_dir: Path | None) -> Path | None:
    """None if the folder cannot be made, which costs only time."""
    try:
        if cache_dir is not None:
            cache_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        warnings.warn(f"cannot make the cache's folder: {error}", RuntimeWarning, stacklevel=4)
        return None
    return cache_dir


def _require_unchanged(path: Path, then: os.stat_result) -> None:
    if len({(each.st_ino, each.st_size, each.st_mtime_ns) for each in (path.stat(), then)}) > 1:
        raise Error(f"the session's model, {str(path)!r}, has been overwritten")
