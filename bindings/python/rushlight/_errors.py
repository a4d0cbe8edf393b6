"""One exception for each kind of failure in the C ABI, and the package's own."""


class Error(Exception):
    """The base of everything that Rushlight raises. The message says what, where and what to do."""

    __module__ = "rushlight"


class NotFoundError(Error, FileNotFoundError):
    """A file is missing or cannot be opened."""


class NotAModelError(Error, ValueError):
    """The bytes are something other than a model."""


class DamagedError(Error, ValueError):
    """A file is cut off or breaks its format's rules."""


class UnsupportedError(Error, NotImplementedError):
    """The model is valid, but Rushlight cannot run it."""


class BadInputError(Error, ValueError):
    """An argument or a model input is wrong."""


class LimitError(Error):
    """A stated limit is exceeded."""


class OutOfMemoryError(Error, MemoryError):
    """The system refused memory."""


class DeviceError(Error):
    """The device or the storage failed."""


class CancelledError(Error):
    """The caller stopped the run, or it passed its deadline."""


class InternalError(Error):
    """A fault in Rushlight."""


class ExportError(Error, RuntimeError):
    """`export` found no way to a file that gives the module's answers."""

    __module__ = Error.__module__


class ModelWarning(UserWarning):
    """A model works, but perhaps not as it was meant to: one saved in training mode, say."""

    __module__ = Error.__module__


# The keys are the values of rush_status.
_BY_STATUS: dict[int, type[Error]] = {
    1: NotFoundError,
    2: NotAModelError,
    3: DamagedError,
    4: UnsupportedError,
    5: BadInputError,
    6: LimitError,
    7: OutOfMemoryError,
    8: DeviceError,
    9: CancelledError,
    10: InternalError,
}

# Tracebacks and pickles then use the public names.
for _error in _BY_STATUS.values():
    _error.__module__ = Error.__module__


def from_status(status: int, message: bytes) -> Error:
    """The exception for a failed call. The extension module raises through this."""
    return _BY_STATUS.get(status, Error)(message.decode(errors="backslashreplace"))
