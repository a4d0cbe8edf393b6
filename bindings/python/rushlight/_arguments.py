"""Numbers and paths as the C ABI takes them. The engine states each one's real range."""

import numbers
import operator
import os
from typing import SupportsIndex

from rushlight._errors import BadInputError
from rushlight._text import encode_name

_INT32_MAX = 2**31 - 1


def whole_number(number: SupportsIndex | None, what: str) -> int:
    """None is 0."""
    try:
        count = 0 if number is None else operator.index(number)
    except TypeError:
        raise BadInputError(f"{what} must be an integer or None, not {number!r}.") from None
    return max(-_INT32_MAX, min(count, _INT32_MAX))


def real_number(number: object, what: str) -> float:
    """None is 0."""
    if number is None:
        return 0.0
    if not isinstance(number, numbers.Real):
        raise BadInputError(f"{what} must be a number or None, not {number!r}.")
    return float(number)


def optional_path(path: object, what: str) -> bytes:
    """None is empty."""
    if path is None:
        return b""
    return encode_name(os.fsdecode(path) if isinstance(path, os.PathLike) else path, what)
