"""nnrt as an `onnx.backend`. Importing this module needs the onnx package.

A device is ONNX's "CPU" or one of nnrt's short names. Session's keywords pass through.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from nnrt._devices import devices
from nnrt._errors import InvalidError, UnsupportedError
from nnrt._session import Options, Session

__all__ = [
    "Backend",
    "BackendRep",
    "is_compatible",
    "prepare",
    "run",
    "run_model",
    "run_node",
    "supports_device",
]


class BackendRep(base.BackendRep):
    def __init__(self, session: Session) -> None:
        self.session = session
        self._inputs = [arg.name for arg in session.get_inputs()]
        self._outputs = base.namedtupledict("Outputs", [arg.name for arg in session.get_outputs()])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a dict, a list in the model's order, or one array."""
        return self._outputs(*self.session.run(None, _by_name(self._inputs, inputs)))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return _short_name(device) in {"cpu", *(listed.name for listed in devices())}

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            cls.prepare(model, device, **kwargs)
        except UnsupportedError:
            return False
        return True

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        # onnx's test runner passes keywords of its own.
        options = {name: kwargs[name] for name in kwargs.keys() & Options.__optional_keys__}
        source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
        return BackendRep(Session(source, device=_short_name(device), **options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """`opset_version` defaults to the one that last changed the operator."""
        names = [name for name in node.input if name]
        feeds = {name: np.asarray(value) for name, value in _by_name(names, inputs).items()}
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        version = kwargs.get("opset_version") or _last_change(node)
        model = helper.make_model(
            helper.make_graph([node], node.op_type, declared, results),
            opset_imports=[helper.make_opsetid("", version)],
        )
        return cls.prepare(model, device, **kwargs).run(feeds)


def _short_name(device: str) -> str:
    return "cpu" if device.partition(":")[0] == "CPU" else device


def _last_change(node: onnx.NodeProto) -> int:
    if node.domain or not onnx.defs.has(node.op_type):
        return onnx.defs.onnx_opset_version()
    return int(onnx.defs.get_schema(node.op_type).since_version)


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise InvalidError(f"expected the inputs {list(names)}, found {len(values)} value(s)")
    return dict(zip(names, values, strict=True))


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run = run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
