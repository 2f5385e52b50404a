"""What ONNX Runtime says about itself, and its settings that nnrt has no use for."""

from nnrt import _native
from nnrt._session import CPU_PROVIDER

# The release whose interface this is.
VERSION = "1.32.0"


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


def get_device() -> str:
    return "CPU"


def get_version_string() -> str:
    return VERSION


def get_build_info() -> str:
    return f"nnrt {_native.version()}"


def _no_effect(*_: object, **__: object) -> None: ...


class OrtArenaCfg:
    """nnrt has no arena to set up."""

    def __init__(self, *_: object) -> None: ...


class OrtMemoryInfo(OrtArenaCfg): ...


get_all_providers = get_available_providers
create_and_register_allocator = _no_effect
disable_telemetry_events = _no_effect
enable_telemetry_events = _no_effect
preload_dlls = _no_effect
set_default_logger_severity = _no_effect
set_default_logger_verbosity = _no_effect
set_global_thread_pool_sizes = _no_effect
