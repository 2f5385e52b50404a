"""The devices, and what runs on which."""

from dataclasses import dataclass

from nnrt import _native


@dataclass(frozen=True)
class Device:
    """`name` is what `Session(device=...)` takes, and `api_name` what the C API reports."""

    name: str
    api_name: str
    type: str
    description: str


@dataclass(frozen=True)
class NodePlacement:
    """Where a node runs. `reason` says why that is not the session's device, or is empty."""

    index: int
    name: str
    operator: str
    part: int
    device: str
    reason: str


def devices() -> list[Device]:
    """The listed devices, the default first. `NNRT_DEVICES` chooses them, and is read once."""
    types = ("other", "cpu", "gpu", "accelerator")  # By OH_NN_DeviceType.
    return [
        Device(name, api_name, types[code], description)
        for name, api_name, code, description in _native.devices()
    ]
