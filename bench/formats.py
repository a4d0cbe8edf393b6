"""The kinds of file that PyTorch writes. Importing this does not import PyTorch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bench.accuracy import Array

SUFFIXES = {
    "traced": ".pt",
    "scripted": ".pt",
    "frozen": ".pt",
    "mobile": ".pt",
    "lite": ".ptl",
    "exported": ".pt2",
    "decomposed": ".pt2",
}
FORMATS = tuple(SUFFIXES)
FOR_MOBILE = ("mobile", "lite")


def file_name(stem: str, form: str) -> str:
    return f"{stem}.{form}{SUFFIXES[form]}"


def leaves(value: Any) -> list[Any]:
    """The tensors and numbers in a nested value. A dictionary's come in the order of its keys."""
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [] if value is None else [value]


def arrays(value: Any) -> list[Array]:
    """Copies of the leaves, which later calls of a model cannot change."""
    return [np.asarray(leaf).copy() for leaf in leaves(value)]
