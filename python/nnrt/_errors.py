"""The exceptions, which the native module raises too."""


class Error(RuntimeError):
    """A model could not be loaded, built or run. The text names the cause."""

    __module__ = "nnrt"


class InvalidError(Error, ValueError):
    """The model, a feed or an option is wrong."""

    __module__ = "nnrt"


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, and nnrt or the device cannot serve it."""

    __module__ = "nnrt"
